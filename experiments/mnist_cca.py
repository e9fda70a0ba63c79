"""Tables 1 and 2 and Figure 4 of the bridge paper: matching and correlating image halves."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from bnn_jax.bridge.embed import embed
from bnn_jax.bridge.objectives.bridge import bridge_loss
from bnn_jax.bridge.record import Record, check_outputs
from bnn_jax.bridge.state import State, Towers
from bnn_jax.data.image_sources import load_images
from bnn_jax.data.images import halves
from bnn_jax.metrics.correlation import held_out_correlations, per_dimension_correlations
from bnn_jax.metrics.matching import (
    best_threshold,
    false_pairs,
    matching_scores,
    pair_distances,
    roc_auc,
)
from bnn_jax.metrics.retrieval import recall_at_k
from bnn_jax.reporting import training_plots
from experiments.bridge_flags import BridgeFlags
from experiments.bridge_runs import check_flags, train_runs
from experiments.halves import Halves, split_halves
from experiments.harness import Experiment, Metric, Outcome, Run, flag, main

_CURVE_ROWS = 2000
_CONSTANT_STD = 0.05  # an output that is in use varies by 0.3 to 0.5


@dataclasses.dataclass(frozen=True)
class Config(BridgeFlags):
    """Trains the bridge network on the left and right halves of images, and scores pair matching
    and correlation on the test images. With no flags it runs the demo, quick.cfg.
    """

    dataset: str = flag(
        "auto",
        "digits (built in), mnist (downloaded once, unless --data_dir is given) or tfds:NAME. "
        "auto is mnist with --data_dir, else digits.",
    )
    data_dir: Path | None = flag(
        None, "A folder with the four IDX files, or tensorflow-datasets' folder.", role="means"
    )
    train_size: int | None = flag(None, "Train on this many images. Default: all.", at_least=2)


METRICS = {
    "accuracy": Metric("Accuracy at gamma", percent=True, headline=True),
    "precision": Metric("Precision at gamma", percent=True),
    "recall": Metric("Recall at gamma", percent=True),
    "f1": Metric("F1 at gamma", percent=True),
    "chosen_threshold": Metric("Threshold chosen on validation rows"),
    "chosen_accuracy": Metric("Accuracy at chosen", percent=True, headline=True),
    "chosen_precision": Metric("Precision at chosen", percent=True),
    "chosen_recall": Metric("Recall at chosen", percent=True),
    "chosen_f1": Metric("F1 at chosen", percent=True),
    "roc_auc": Metric("ROC AUC", percent=True),
    **{f"recall_at_{k}": Metric(f"Recall@{k} among all test rows", True) for k in (1, 5, 10)},
    "total_correlation": Metric("Held-out total correlation", headline=True),
    "per_dimension_sum": Metric("Per-dimension sum (no whitening)"),
    "constant_outputs": Metric("Outputs stuck at a constant", headline=True),
}


def load(config: Config) -> Halves:
    return split_halves(load_images(config.dataset, config.data_dir), config.train_size)


def run_all(runs: Sequence[Run[Config]], data: Halves) -> Iterator[tuple[Run[Config], Outcome]]:
    return train_runs(
        runs, data.problem, functools.partial(validate, data), functools.partial(evaluate, data)
    )


def validate(data: Halves, config: Config, towers: Towers, state: State) -> dict[str, float]:
    """One point of the validation curves."""
    pixels = data.images.train.pixels[data.validation_rows[:_CURVE_ROWS]]
    true, false = pair_distances(*embed_halves(towers, state, pixels))
    loss = bridge_loss(true**2, false, np.ones_like(false), config.alpha)
    return {"loss": float(loss), "accuracy": matching_scores(true, false, config.gamma).accuracy}


def evaluate(data: Halves, run: Run[Config], towers: Towers, record: Record) -> dict[str, float]:
    """The final figures, and the run's files."""
    gamma, test_pixels = run.config.gamma, data.images.test.pixels
    train = embed_halves(towers, record.state, data.images.train.pixels)
    check_outputs(train)
    test = embed_halves(towers, record.state, test_pixels)
    fitted = [half[data.fit_rows] for half in train]
    held_out = [half[data.validation_rows] for half in train]
    validation, distances = pair_distances(*held_out), pair_distances(*test)
    chosen = best_threshold(*validation)

    closest = np.argsort(distances.false)[: np.sum(distances.false < gamma)]
    figures = {
        "learning_curves": training_plots.learning_curves(record.losses, record.validation, gamma),
        "distances": training_plots.distance_histogram(*distances, gamma, chosen),
        "false_positives": training_plots.false_positives(
            test_pixels, *false_pairs(len(test_pixels))[:, closest]
        ),
    }
    for name, figure in figures.items():
        figure.savefig(run.folder / f"{name}.png", dpi=110)
    if run.config.save_embeddings:
        arrays = {"train_0": train[0], "train_1": train[1], "test_0": test[0], "test_1": test[1]}
        np.savez(run.folder / "embeddings.npz", allow_pickle=False, **arrays)
        np.save(run.folder / "false_pairs.npy", false_pairs(len(test_pixels)))

    at_chosen = matching_scores(*distances, chosen)._asdict()
    return {
        **matching_scores(*distances, gamma)._asdict(),
        "chosen_threshold": chosen,
        **{f"chosen_{name}": value for name, value in at_chosen.items()},
        "roc_auc": roc_auc(*distances),
        **{f"recall_at_{k}": value for k, value in recall_at_k(test[0], test[1]).items()},
        "total_correlation": held_out_correlations(*train, *test).sum(),
        "per_dimension_sum": per_dimension_correlations(*test).sum(),
        "constant_outputs": np.sum(np.std(train, axis=1).min(axis=0) < _CONSTANT_STD),
        # For choosing settings without looking at the test rows.
        "validation_accuracy": matching_scores(*validation, gamma).accuracy,
        "validation_roc_auc": roc_auc(*validation),
        "validation_total_correlation": held_out_correlations(*fitted, *held_out).sum(),
    }


def embed_halves(towers: Towers, state: State, pixels: np.ndarray) -> list[np.ndarray]:
    views = zip(towers, state, halves(pixels), strict=True)
    return [embed(tower, own.variables, half) for tower, own, half in views]


EXPERIMENT = Experiment(
    "mnist_cca",
    Config,
    load,
    run_all,
    data_flags=("dataset", "data_dir", "train_size"),
    check=lambda config, data: check_flags(config, data.problem),
    metrics=METRICS,
)

if __name__ == "__main__":
    main(EXPERIMENT)
