"""The methods of the bridge paper's Tables 2 and 3, and their relatives, on one yardstick."""

import dataclasses
import sys
import time
from collections.abc import Callable, Hashable
from typing import Literal

import jax
import numpy as np

from bnn_jax import CCA
from bnn_jax.bridge.record import Record
from bnn_jax.bridge.state import Towers
from bnn_jax.data.random_features import random_features
from bnn_jax.metrics.transfer import check_labels
from experiments import scoring
from experiments.baseline_methods import METHODS
from experiments.bridge_flags import BridgeFlags, RunFlags
from experiments.bridge_runs import check_flags, train_runs
from experiments.halves import DATA_FLAGS, ImageFlags, load_halves
from experiments.harness import Experiment, Metric, Outcome, Run, flag, main, one_by_one
from experiments.mnist_transfer import transfer_metrics
from experiments.two_views import TwoViews

_MAX_FEATURES = 4096
_RANK_ROWS = 4096
_PUBLISHED = ("published_total_correlation", "published_left_to_right", "published_right_to_left")


@dataclasses.dataclass(frozen=True)
class Config(RunFlags, ImageFlags):
    """Trains each method on the same image halves, for the same number of pairs, and scores them
    all alike. It starts from baselines.cfg, which sweeps --method; give --method to run one.
    """

    method: Literal[tuple(METHODS)] = flag("cca", "See docs/methods.md.")  # type: ignore[valid-type]
    n_components: int = flag(50, "The size of the common space.", at_least=1, at_most=4096)
    epochs: int = flag(10, "Passes over the training rows.", at_least=1, at_most=100_000)
    batch_size: int = flag(256, "Linked pairs per step.", at_least=2, at_most=16384)

    def recipe(self) -> BridgeFlags:
        shared = [field.name for field in dataclasses.fields(RunFlags)]
        shared += ["n_components", "epochs", "batch_size"]
        flags = {name: getattr(self, name) for name in shared}
        if METHODS[self.method].shares_tower:  # its one view has twice the rows
            flags["epochs"] = max(1, self.epochs // 2)
        return BridgeFlags(**flags, **METHODS[self.method].flags or {})


def _column(label: str, percent: bool = False, decimals: int = 2) -> Metric:
    return Metric(label, percent, headline=True, paired=False, decimals=decimals)


METRICS = {
    "published_total_correlation": _column("Published (MNIST)"),
    "total_correlation": _column("Held-out total corr."),
    "per_dimension_sum": _column("Per-dimension sum"),
    "chosen_accuracy": _column("Matching", percent=True),
    "recall_at_1": _column("Recall@1", percent=True, decimals=1),
    "published_left_to_right": _column("Published L to R", percent=True),
    "left_to_right": _column("L to R", percent=True),
    "published_right_to_left": _column("Published R to L", percent=True),
    "right_to_left": _column("R to L", percent=True),
    "parameters": _column("Parameters", decimals=0),
    "seconds": _column("Seconds", decimals=1),
}


def check(config: Config, data: TwoViews) -> Hashable:
    check_labels(data.test_labels)
    if METHODS[config.method].flags is None:
        return config.method, config.n_components
    return config.method, check_flags(config.recipe(), data)


def run_one(run: Run[Config], data: TwoViews) -> Outcome:
    method, start = METHODS[run.config.method], time.perf_counter()

    def score(embeddings: scoring.Embeddings, parameters: int, seconds: float) -> Outcome:
        if run.config.save_embeddings:
            embeddings.save(run.folder)
        rule = scoring.best_rule(data, embeddings)
        published = zip(_PUBLISHED, method.published, strict=True)
        return Outcome(
            {name: value for name, value in published if value is not None}
            | scoring.correlation_metrics(data, embeddings)
            | scoring.matching_metrics(data, embeddings, rule, BridgeFlags.gamma)[0]
            | transfer_metrics(embeddings.test, data.test_labels)
            | {"parameters": parameters, "seconds": seconds}
        )

    def evaluate(data: TwoViews, training: Run, towers: Towers, record: Record) -> Outcome:
        seconds = time.perf_counter() - start
        sizes = [leaf.size for own in record.state for leaf in jax.tree.leaves(own.params)]
        outputs = scoring.embed_all(data, towers, record.state)
        embeddings = scoring.in_common_space(data, training.config.make_objective(), outputs)
        return score(embeddings, sum(sizes), seconds)

    if method.flags is None:
        return score(*_closed_form(run, data))
    trained_on = dataclasses.replace(data, as_one_view=method.shares_tower)
    training = Run(run.config.recipe(), run.seed, run.setting, run.folder, run.checkpoints)
    ((_, outcome),) = train_runs(evaluate)([training], trained_on)
    if outcome.resumed_from_step:  # only the rest of its training was timed
        metrics = {name: x for name, x in outcome.metrics.items() if name != "seconds"}
        return dataclasses.replace(outcome, metrics=metrics)
    return outcome


def _closed_form(run: Run[Config], data: TwoViews) -> tuple[scoring.Embeddings, int, float]:
    start = time.perf_counter()
    parts = [
        [view.reshape(len(view), -1) for view in views]
        for views in (data.fitted(data.train), data.train, data.test)
    ]
    maps: list[Callable[[np.ndarray], np.ndarray]] = [np.asarray] * 2
    if run.config.method == "rcca":
        count = min(_MAX_FEATURES, max(len(data.fit_rows) // 10, 2 * run.config.n_components))
        maps = [random_features(run.seed + d, x, count).transform for d, x in enumerate(parts[0])]
    fitted = [features(x) for features, x in zip(maps, parts[0], strict=True)]
    # Small images span fewer dimensions than the networks have outputs.
    rank = min(_rank(x, run.config.n_components) for x in fitted)
    model = CCA(max(rank, 1), seed=run.seed).fit(fitted)  # it names a constant view itself
    seconds = time.perf_counter() - start
    del fitted
    embedded = [[model.transform(maps[d](x), view=d) for d, x in enumerate(p)] for p in parts[1:]]
    return scoring.Embeddings(*embedded), sum(w.size for w in model.weights_), seconds


def _rank(rows: np.ndarray, at_most: int) -> int:
    """From random mixtures of all the columns, since any fixed few may be a blank margin."""
    sample = rows[: max(_RANK_ROWS, 2 * at_most)]
    mixtures = np.random.default_rng(0).standard_normal((rows.shape[1], 2 * at_most), np.float32)
    return min(int(np.linalg.matrix_rank((sample - sample[0]) @ mixtures)), at_most)


EXPERIMENT = Experiment(
    "baselines", Config, load_halves, one_by_one(run_one), DATA_FLAGS, check, METRICS
)

if __name__ == "__main__":
    main(EXPERIMENT, ["--flagfile=baselines.cfg", *sys.argv[1:]])
