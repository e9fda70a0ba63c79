"""The poster's panel: the two-dimensional common space of each of its seven methods."""

import dataclasses
from pathlib import Path
from typing import Literal

import numpy as np
from sklearn.model_selection import train_test_split
from tabulate import tabulate

from bnn_jax import CDMCA
from bnn_jax.data.linked_clusters import POSTER_SETTINGS, linked_clusters
from bnn_jax.data.mfeat import load_mfeat
from bnn_jax.metrics.clustering import neighbour_accuracy
from bnn_jax.reporting.common_space import embedding_panels
from experiments.harness import Experiment, Metric, Outcome, Run, flag, main, one_by_one

Labelled = tuple[list[np.ndarray], np.ndarray]

# weighting: (whether it is given links between classmates rather than pairs, has locality)
METHODS = {
    "cca": (False, False),
    "pls": (False, False),
    "blm": (False, False),
    "lpcca": (False, True),
    "alpcca": (False, True),
    "cdmca": (True, False),
    "proposal": (True, True),
}
_SYNTHETIC = dataclasses.replace(POSTER_SETTINGS[1], rows_per_cluster=100, noise=3.0)


@dataclasses.dataclass(frozen=True)
class Config:
    """Fits seven methods on half of the rows, and draws and classifies the other half. CDMCA and
    the proposal see random links between rows of one class; the others see the row pairs."""

    data_dir: Path | None = flag(
        None, "The folder that holds mfeat/. Without it, synthetic clusters.", role="means"
    )
    views: tuple[str, ...] = flag(("pix", "fou"), "Two of mfeat's fac, fou, kar, mor, pix, zer.")
    link_rate: float = flag(
        0.01, "The chance that two classmates are linked.", at_least=0, at_most=1
    )
    locality: Literal["auto", "full"] | int = flag(10, "Neighbours, where a method has locality.")
    shrinkage: Literal["auto"] | float = flag("auto", "From 0 to 1.", at_least=0, at_most=1)

    def __post_init__(self) -> None:
        if len(self.views) != 2:
            raise ValueError(f"--views names two views, not {len(self.views)}.")


def load(config: Config) -> Labelled:
    if config.data_dir is not None:
        return load_mfeat(config.data_dir / "mfeat", config.views)
    views, _, clusters = linked_clusters(np.random.default_rng(0), _SYNTHETIC, repeats=1)
    return [view[0] for view in views], clusters


def run_one(run: Run[Config], data: Labelled) -> Outcome:
    (views, classes), config = data, run.config
    train, test = train_test_split(
        np.arange(len(classes)), test_size=0.5, stratify=classes, random_state=run.seed
    )
    drawn = np.random.default_rng(run.seed).random((len(train),) * 2) < config.link_rate
    links = drawn & (classes[train, None] == classes[train])
    metrics: dict[str, float] = {}
    table, panels = [], {}
    for name, (linked, local) in METHODS.items():
        locality = config.locality if local else None
        model = CDMCA(2, config.shrinkage, locality, weighting=name, seed=run.seed)
        known = model.fit_transform([view[train] for view in views], links if linked else None)
        new = model.transform([view[test] for view in views])
        # PLS and BLM leave each view at a size of its own, which says nothing about the classes.
        sizes = [np.sqrt(rows.var(axis=0).mean()) for rows in known]
        known, new = (
            [x / size for x, size in zip(own, sizes, strict=True)] for own in (known, new)
        )
        within, across = (
            neighbour_accuracy(k, classes[train], new[0], classes[test]) for k in known
        )
        metrics |= {f"{name}_accuracy": within, f"{name}_cross_view_accuracy": across}
        table.append([name, within, across])
        panels[f"{name.upper()}: accuracy {within:.1%}"] = new
    embedding_panels(panels, classes[test]).savefig(run.folder / "embeddings.png", dpi=120)
    header = ["Method", "Nearest row of view 0", "Nearest row of view 1"]
    return Outcome(metrics, tabulate(table, header, floatfmt=".1%"))


EXPERIMENT = Experiment(
    name="cdmca_comparison",
    config=Config,
    load=load,
    run_all=one_by_one(run_one),
    data_flags=("data_dir", "views"),
    metrics={
        f"{name}{suffix}": Metric(f"{name.upper()}, {label}", percent=True, headline=headline)
        for suffix, label, headline in [
            ("_accuracy", "accuracy", True),
            ("_cross_view_accuracy", "across views", False),
        ]
        for name in METHODS
    },
)

if __name__ == "__main__":
    main(EXPERIMENT)
