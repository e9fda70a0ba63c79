"""Three measures that all go by "total correlation", on embeddings that show how they differ."""

import dataclasses
import zipfile
from pathlib import Path

import numpy as np
from tabulate import tabulate

from bnn_jax.metrics.correlation import held_out_correlations, per_dimension_correlations
from experiments.harness import Experiment, Metric, Outcome, Run, flag, main, one_by_one

_ARRAYS = ("train_0", "train_1", "test_0", "test_1")
_MEASURES = {
    "held_out": "Held-out (ours)",
    "per_dimension": "Per-dimension sum",
    "small_chunk": "CCA fitted on n test rows",
}


@dataclasses.dataclass(frozen=True)
class Config:
    """Shows why a total correlation of 49 out of 50 need not mean that anything was learned."""

    n_components: int = flag(50, "The size of the made-up embeddings.", at_least=2, at_most=1000)
    embeddings: Path | None = flag(None, "Also measure a run's embeddings.npz.", role="means")


def load(config: Config) -> list[np.ndarray]:
    if config.embeddings is None:
        return []
    with config.embeddings.open("rb") as file:
        try:
            saved = np.lib.npyio.NpzFile(file)
            return [saved[name] for name in _ARRAYS]
        except (zipfile.BadZipFile, KeyError):
            raise ValueError(f"{config.embeddings} was not written by --save_embeddings.") from None


def measure(
    train_0: np.ndarray, train_1: np.ndarray, test_0: np.ndarray, test_1: np.ndarray
) -> dict[str, float]:
    chunk = [rows[: rows.shape[1]] for rows in (test_0, test_1)]
    return {
        "held_out": held_out_correlations(train_0, train_1, test_0, test_1).sum(),
        "per_dimension": per_dimension_correlations(test_0, test_1).sum(),
        "small_chunk": held_out_correlations(*chunk, *chunk).sum(),
    }


def run_one(run: Run[Config], saved: list[np.ndarray]) -> Outcome:
    noise = np.random.default_rng(run.seed).normal(size=(4, 10_000, run.config.n_components))
    shared = noise[[0, 0, 2, 2], :, :1] + 0.1 * noise[:, :, 1:2]
    cases = {
        "independent_noise": measure(*noise),
        "one_feature_copied": measure(*np.broadcast_to(shared, noise.shape)),
    } | ({"saved_embeddings": measure(*saved)} if saved else {})
    rows = [[case.replace("_", " "), *values.values()] for case, values in cases.items()]
    return Outcome(
        {
            f"{case}_{name}": value
            for case, values in cases.items()
            for name, value in values.items()
        },
        tabulate(rows, ["Embeddings", *_MEASURES.values()], floatfmt=".2f"),
    )


EXPERIMENT = Experiment(
    "correlation_measures",
    Config,
    load,
    one_by_one(run_one),
    metrics={
        "independent_noise_small_chunk": Metric("Noise, CCA fitted on n test rows"),
        "one_feature_copied_per_dimension": Metric("One feature copied, per-dimension sum"),
    },
)

if __name__ == "__main__":
    main(EXPERIMENT)
