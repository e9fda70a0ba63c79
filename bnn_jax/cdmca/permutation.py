"""A stepwise permutation test of the components (after Winkler et al., NeuroImage 2020).

Step k removes the first k - 1 components from every view, and compares the largest eigenvalue
left with that of the same rows shuffled against their links.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import scipy.linalg

from bnn_jax.cdmca.candidates import shrinkage_candidates
from bnn_jax.cdmca.dataset import Dataset, check_testable
from bnn_jax.cdmca.decomposition import components, objective_blocks
from bnn_jax.cdmca.moments import Moments, view_end
from bnn_jax.cdmca.problem import decompose_moments
from bnn_jax.cdmca.settings import Settings
from bnn_jax.cdmca.shuffles import exchangeable_blocks, shuffle, shuffled_views
from bnn_jax.cdmca.streaming import stream_moments
from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.linalg.eigen import largest_eigenvalue
from bnn_jax.linalg.moments import cross_products
from bnn_jax.linalg.threads import in_parallel
from bnn_jax.links import Paired

_RIDGES = (0.01, 1.0, 30.0)
_SHUFFLES_AT_ONCE = 8


class _Frame(NamedTuple):
    """One view at one shrinkage: a basis that ends with the components, the first one last."""

    basis: np.ndarray
    covariance_share: float
    ridge: np.ndarray


def permutation_test(settings: Settings, data: Dataset, n_permutations: int) -> np.ndarray:
    """A p-value for each component, never below that of the one before.

    The links are tested as given, without locality. Automatic shrinkage is not chosen from the
    data: each shuffle, like the data, is credited with its most extreme of three shrinkages.
    """
    check_testable(settings, data)
    rng = np.random.default_rng(settings.seed)
    observed = stream_moments(data.graph, data.tables)
    frames = _frames(settings, data, observed)
    exchangeable = {d: exchangeable_blocks(data, d) for d in shuffled_views(data)}
    statistic = _statistic(data, observed, frames, settings.n_components)
    statistics = [statistic({})]
    for start in range(0, n_permutations, _SHUFFLES_AT_ONCE):
        shuffles = [
            {d: shuffle(rng, blocks, data.n_rows[d]) for d, blocks in exchangeable.items()}
            for _ in range(min(_SHUFFLES_AT_ONCE, n_permutations - start))
        ]
        statistics += in_parallel(statistic, shuffles)
    values = np.array(statistics)  # (1 + permutations, shrinkages, K)
    spread = values.std(axis=0)
    varies = spread > 1e-9 * np.abs(values).max(axis=0)
    extreme = divide_or_zero(values - values.mean(axis=0), spread * varies).max(axis=1)
    return np.maximum.accumulate(np.mean(extreme >= extreme[0] - 1e-9, axis=0))


def _frames(settings: Settings, data: Dataset, moments: Moments) -> list[list[_Frame]]:
    candidates = shrinkage_candidates(settings, data, _RIDGES)
    problem = decompose_moments(settings, moments, data.n_columns, candidates[0])
    frames, constraint = [], settings.resolved_constraint
    for shrinkage in dict.fromkeys(candidates):
        found = components(problem, settings.n_components, shrinkage, constraint)
        views = []
        for view, (variances, axes, mean) in enumerate(problem.spectra):
            s, end = shrinkage[view], view_end(moments, view)[1]
            on_axes = axes.T @ end.covariance_times(found.weights[view]) / variances[:, None]
            ridge = 1.0 if constraint == "identity" else s * mean
            root = np.sqrt((1 - s) * variances + ridge)[:, None]
            turn = np.linalg.qr(root * on_axes, mode="complete")[0]
            basis = axes @ (turn[:, ::-1] / root)
            views.append(_Frame(basis, 1 - s, ridge * basis.T @ basis))
        frames.append(views)
    return frames


def _statistic(
    data: Dataset, observed: Moments, frames: list[list[_Frame]], n_steps: int
) -> Callable[[Mapping[int, np.ndarray]], list[list[float]]]:
    """From an order for some views' rows, to the steps at each shrinkage."""
    # Shuffling paired rows changes no view's own moments, so only the cross products are new.
    paired = all(isinstance(block, Paired) for block in data.graph.values())
    fixed = [_whiteners(observed, own) for own in frames] if paired else []

    def statistic(orders: Mapping[int, np.ndarray]) -> list[list[float]]:
        tables = [t.take(orders[d]) if d in orders else t for d, t in enumerate(data.tables)]
        if paired:
            moments: Moments = {
                (d, e): block._replace(cross=cross_products(tables[d], tables[e]) / data.n_rows[d])
                for (d, e), block in observed.items()
            }
        else:
            moments = stream_moments(data.graph, tables)
        means = [view_end(moments, view)[1].mean for view in range(len(tables))]
        blocks = objective_blocks(moments, means)
        whiteners = fixed or [_whiteners(moments, own) for own in frames]
        return [_steps(blocks, own, n_steps) for own in whiteners]

    return statistic


def _whiteners(moments: Moments, frames: list[_Frame]) -> list[np.ndarray]:
    whiteners = []
    for view, (basis, covariance_share, ridge) in enumerate(frames):
        share, end = view_end(moments, view)
        constraint = share * (covariance_share * basis.T @ end.covariance() @ basis + ridge)
        # Triangular, so dropping the basis's last vectors only drops the whitener's last columns.
        factor = scipy.linalg.cholesky(constraint, lower=True)
        whiteners.append(scipy.linalg.solve_triangular(factor, basis.T, lower=True).T)
    return whiteners


def _steps(
    blocks: Mapping[tuple[int, int], np.ndarray], whiteners: list[np.ndarray], n_steps: int
) -> list[float]:
    """The largest eigenvalue left at each step."""
    white = {(d, e): whiteners[d].T @ h @ whiteners[e] for (d, e), h in blocks.items()}
    values = []
    for step in range(n_steps):
        sizes = [max(whitener.shape[1] - step, 0) for whitener in whiteners]
        left = {(d, e): h[: sizes[d], : sizes[e]] for (d, e), h in white.items()}
        values.append(largest_eigenvalue(left, sizes))
    return values
