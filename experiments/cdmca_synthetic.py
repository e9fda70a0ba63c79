"""The poster's numerical experiment: does locality help to recover sparsely linked clusters?"""

import dataclasses
import functools
from collections.abc import Mapping

import jax
import numpy as np
import scipy.stats
from tabulate import tabulate

from bnn_jax.cdmca.solver import solve, transform
from bnn_jax.cdmca.weightings import proposal
from bnn_jax.data.linked_clusters import POSTER_SETTINGS, linked_clusters
from bnn_jax.links import Dense, Graph
from bnn_jax.links.heat import heat_kernel, median_squared_distance
from bnn_jax.metrics.clustering import ward_nmi
from bnn_jax.reporting.common_space import Curve, curve_panels
from experiments.harness import Experiment, Metric, Outcome, Run, flag, main, one_by_one

# The NMI of every repeat: (1, repeats), or (bandwidths, repeats) for the proposal.
Scores = Mapping[str, np.ndarray]


@dataclasses.dataclass(frozen=True)
class Config:
    """Mean NMI of Ward's clustering of the first view (larger is better): raw, after CDMCA, and
    after CDMCA with locality, on the poster's three synthetic settings."""

    settings: tuple[int, ...] = flag((1, 2, 3), "The poster's settings.", at_least=1, at_most=3)
    repeats: int = flag(500, "Data sets drawn for each setting.", at_least=2, at_most=20_000)
    n_components: tuple[int, ...] = flag((2, 3, 4), "Values of K.", at_least=1, at_most=5)
    bandwidths: tuple[float, ...] = flag(
        (0.03, 0.1, 0.3, 1.0), "Values of t, in median squared distances.", at_least=1e-6
    )
    shrinkage: float = flag(
        0.001, "The poster has none; a trace breaks ties among perfect fits.", at_least=0, at_most=1
    )


@functools.partial(jax.jit, static_argnames="n_components")
def embed_repeats(
    views: list[jax.Array],
    links: jax.Array,
    shrinkage: float,
    bandwidth: float | None,
    n_components: int,
) -> jax.Array:
    """The first view's embedding in every repeat, with locality if there is a bandwidth."""

    def embed(views: list[jax.Array], links: jax.Array) -> jax.Array:
        graph: Graph = {(0, 1): Dense(links)}
        if bandwidth is not None:
            kernels = [heat_kernel(x, bandwidth * median_squared_distance(x)) for x in views]
            graph = proposal(graph, kernels)
        return transform(solve(views, graph, n_components, shrinkage, scale=None), views[0], 0)

    return jax.vmap(embed)(views, links)


def score_setting(config: Config, setting: int, seed: int) -> dict[int, Scores]:
    """The scores at each K. A smaller K is the leading part of the largest one's solution."""
    rng = np.random.default_rng([seed, setting])
    views, links, clusters = linked_clusters(rng, POSTER_SETTINGS[setting], config.repeats)
    plain, *local = (
        np.asarray(embed_repeats(views, links, config.shrinkage, t, max(config.n_components)))
        for t in (None, *config.bandwidths)
    )
    raw = ward_nmi(views[0], clusters)[None]
    return {
        k: {
            "raw": raw,
            "cdmca": ward_nmi(plain[..., :k], clusters)[None],
            "proposal": np.stack([ward_nmi(points[..., :k], clusters) for points in local]),
        }
        for k in config.n_components
    }


def mean_and_interval(scores: np.ndarray) -> Curve:
    quantile = scipy.stats.t.ppf(0.975, scores.shape[1] - 1)
    return Curve(scores.mean(axis=1), quantile * scipy.stats.sem(scores, axis=1))


def run_one(run: Run[Config], _: None) -> Outcome:
    config = run.config
    columns = ["raw", "cdmca", *(f"proposal_t{t:g}" for t in config.bandwidths)]
    metrics, table, panels = {}, [], []
    for setting in config.settings:
        row = {}
        for k, scores in score_setting(config, setting, run.seed).items():
            means, errors = mean_and_interval(np.concatenate(list(scores.values())))
            for column, mean, error in zip(columns, means, errors, strict=True):
                metrics[f"nmi_setting{setting}_k{k}_{column}"] = mean
                metrics[f"nmi_setting{setting}_k{k}_{column}_ci95"] = error
            table.append([setting, k, *map("{:.3f} ± {:.3f}".format, means, errors)])
            shape = len(config.bandwidths), config.repeats
            row[f"Setting {setting}, K = {k}"] = {
                name: mean_and_interval(np.broadcast_to(own, shape)) for name, own in scores.items()
            }
        panels.append(row)
    labels = "Bandwidth t, in median squared distances", "Mean NMI, with 95% interval"
    curve_panels(config.bandwidths, panels, *labels).savefig(run.folder / "nmi.png", dpi=120)
    return Outcome(metrics, tabulate(table, ["Setting", "K", *columns]))


EXPERIMENT = Experiment(
    name="cdmca_synthetic",
    config=Config,
    load=lambda config: None,
    run_all=one_by_one(run_one),
    metrics={
        f"nmi_setting{setting}_k4_{column}": Metric(f"Setting {setting}, K = 4: {name}")
        for setting in POSTER_SETTINGS
        for column, name in [("cdmca", "CDMCA"), ("proposal_t0.3", "proposal, t = 0.3")]
    },
)

if __name__ == "__main__":
    main(EXPERIMENT)
