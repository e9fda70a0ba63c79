"""Figure 6 of the bridge paper: each half of an image, decoded from itself and from the other."""

import dataclasses
import itertools
from collections.abc import Hashable, Sequence

import numpy as np
from sklearn.linear_model import Ridge

from bnn_jax.bridge.decoders import decode
from bnn_jax.bridge.record import Record
from bnn_jax.bridge.state import State, Towers
from bnn_jax.reporting.training_plots import reconstructions
from experiments.bridge_runs import check_flags, train_runs
from experiments.halves import DATA_FLAGS, HalvesFlags, load_halves
from experiments.harness import Experiment, Metric, Outcome, Run, flag, main
from experiments.objective_flags import ObjectiveName
from experiments.scoring import CURVE_ROWS, embed_all, embed_views
from experiments.two_views import TwoViews

_SIDES = ("left", "right")
_RIDGES = (1.0, 10.0, 100.0, 1000.0)
Decoded = dict[tuple[int, int], np.ndarray]  # (d, e): view e, from view d's outputs


@dataclasses.dataclass(frozen=True)
class Config(HalvesFlags):
    """Trains the bridge network with decoders (Eq. 17), and reconstructs each half of the test
    images from itself and from the other. Errors are mean squares per pixel, on a scale of 0 to 1.
    """

    objective: ObjectiveName = flag("bridge_reconstruction", "Any that decodes across views.")


METRICS = {
    name: Metric(label, headline=not name.startswith(("ridge", "mean")), decimals=4)
    for name, label in {
        "left_to_right": "Right from left",
        "ridge_left_to_right": "Right from left, by ridge regression",
        "mean_right": "Right as the mean image",
        "right_to_left": "Left from right",
        "ridge_right_to_left": "Left from right, by ridge regression",
        "mean_left": "Left as the mean image",
        "left_to_left": "Left from itself",
        "right_to_right": "Right from itself",
    }.items()
}


def check(config: Config, data: TwoViews) -> Hashable:
    objective = config.make_objective()
    if not objective.decodes:
        raise ValueError(f"--objective={config.objective} trains no decoders. Leave it out.")
    if not objective.aligns:
        raise ValueError(
            f"With --objective={config.objective}, a decoder cannot read the other half's outputs. "
            "Leave it out."
        )
    return check_flags(config, data)


def decode_all(towers: Towers, state: State, codes: Sequence[np.ndarray]) -> Decoded:
    pairs = itertools.product(range(2), repeat=2)
    return {(d, e): decode(towers[e], state[e].variables, codes[d]) for d, e in pairs}


def errors(decoded: Decoded, views: Sequence[np.ndarray]) -> dict[str, float]:
    return {f"{_SIDES[d]}_to_{_SIDES[e]}": _error(x, views[e]) for (d, e), x in decoded.items()}


def baseline_errors(data: TwoViews) -> dict[str, float]:
    """The ridge is chosen on validation rows; its predictions are clipped to the pixels' range."""
    fitted, held_out, test = (
        [view.reshape(len(view), -1) for view in views]
        for views in (data.fitted(data.train), data.held_out(data.train), data.test)
    )
    metrics = {}
    for d, e in (0, 1), (1, 0):
        models = [Ridge(ridge).fit(fitted[d], fitted[e]) for ridge in _RIDGES]
        losses = [_error(model.predict(held_out[d]).clip(0, 1), held_out[e]) for model in models]
        predicted = models[np.argmin(losses)].predict(test[d]).clip(0, 1)
        metrics[f"ridge_{_SIDES[d]}_to_{_SIDES[e]}"] = _error(predicted, test[e])
        metrics[f"mean_{_SIDES[e]}"] = _error(fitted[e].mean(axis=0), test[e])
    return metrics


def validate(data: TwoViews, _config: Config, towers: Towers, state: State) -> dict[str, float]:
    views = data.held_out(data.train, CURVE_ROWS // 2)
    both = errors(decode_all(towers, state, embed_views(towers, state, views)), views)
    return {"cross_view_error": (both["left_to_right"] + both["right_to_left"]) / 2}


def evaluate(data: TwoViews, run: Run[Config], towers: Towers, record: Record) -> Outcome:
    embeddings = embed_all(data, towers, record.state)
    if run.config.save_embeddings:
        embeddings.save(run.folder)
    decoded = decode_all(towers, record.state, embeddings.test)
    reconstructions(data.test, decoded).savefig(run.folder / "reconstructions.png", dpi=110)
    return Outcome(errors(decoded, data.test) | baseline_errors(data))


def _error(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.mean(np.square(predicted - actual), dtype=np.float64))


EXPERIMENT = Experiment(
    "mnist_reconstruction",
    Config,
    load_halves,
    train_runs(evaluate, validate),
    DATA_FLAGS,
    check,
    METRICS,
)

if __name__ == "__main__":
    main(EXPERIMENT)
