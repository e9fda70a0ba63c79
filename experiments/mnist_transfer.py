"""Table 3 of the bridge paper: a classifier trained on one half of images, used on the other."""

import contextlib
import dataclasses

import numpy as np

from bnn_jax.bridge.record import Record
from bnn_jax.bridge.state import State, Towers
from bnn_jax.metrics.rules import rule_space
from bnn_jax.metrics.transfer import TooFewLabelsError, check_labels, transfer_accuracies
from experiments.bridge_runs import check_flags, train_runs
from experiments.halves import DATA_FLAGS, HalvesFlags, load_halves
from experiments.harness import Experiment, Metric, Outcome, Run, main
from experiments.scoring import CURVE_ROWS, embed_all, embed_views, in_common_space
from experiments.two_views import TwoViews


@dataclasses.dataclass(frozen=True)
class Config(HalvesFlags):
    """Trains on image halves with any two halves of one label as a positive pair. Then a linear
    SVM learns the labels from one half and is scored on the other, over five folds of the test set.
    """


METRICS = {
    "left_to_right": Metric("Left to right", percent=True, headline=True),
    "right_to_left": Metric("Right to left", percent=True, headline=True),
    "left_to_left": Metric("Single view, left", percent=True, headline=True),
    "right_to_right": Metric("Single view, right", percent=True, headline=True),
}


def load(config: Config) -> TwoViews:
    data = load_halves(config)
    if data.train_labels is None:
        raise ValueError(f"Transfer needs labels, and {config.dataset} has none.")
    check_labels(data.test_labels)
    return dataclasses.replace(data, link_by_label=True)


def transfer_metrics(embeddings: list[np.ndarray], labels: np.ndarray | None) -> dict[str, float]:
    accuracies, sides = transfer_accuracies(embeddings, check_labels(labels)), ("left", "right")
    return {f"{sides[d]}_to_{sides[e]}": float(x) for (d, e), x in np.ndenumerate(accuracies)}


def validate(data: TwoViews, _config: Config, towers: Towers, state: State) -> dict[str, float]:
    """Transfer by the nearest class mean, by cosine: cheap enough for each epoch."""
    assert data.train_labels is not None
    outputs = embed_views(towers, state, data.held_out(data.train, CURVE_ROWS))
    left, right = rule_space("cosine", outputs)(outputs)
    (labels,) = data.held_out([data.train_labels], CURVE_ROWS)
    classes = np.unique(labels)
    means = np.stack([left[labels == label].mean(axis=0) for label in classes])
    nearest = (right @ means.T - np.square(means).sum(axis=1) / 2).argmax(axis=1)
    return {"nearest_mean_accuracy": float(np.mean(classes[nearest] == labels))}


def evaluate(data: TwoViews, run: Run[Config], towers: Towers, record: Record) -> Outcome:
    outputs = embed_all(data, towers, record.state)
    embeddings = in_common_space(data, run.config.make_objective(), outputs)
    if run.config.save_embeddings:
        embeddings.save(run.folder)
    metrics = transfer_metrics(embeddings.test, data.test_labels)
    assert data.train_labels is not None
    *held_out, labels = data.held_out([*embeddings.train, data.train_labels])
    with contextlib.suppress(TooFewLabelsError):  # a tiny set has no validation figures
        metrics |= {f"validation_{k}": v for k, v in transfer_metrics(held_out, labels).items()}
    return Outcome(metrics)


EXPERIMENT = Experiment(
    "mnist_transfer", Config, load, train_runs(evaluate, validate), DATA_FLAGS, check_flags, METRICS
)

if __name__ == "__main__":
    main(EXPERIMENT)
