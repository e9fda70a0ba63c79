"""A stepwise permutation test of the components (after Winkler et al., NeuroImage 2020).

Step k removes the first k - 1 components from every view, and compares the largest eigenvalue
left with that of the same rows shuffled against their links.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.linalg

from bnn_jax.cdmca.candidates import shrinkage_candidates
from bnn_jax.cdmca.dataset import Dataset, check_testable
from bnn_jax.cdmca.decomposition import components, objective_blocks
from bnn_jax.cdmca.moments import Moments, view_end
from bnn_jax.cdmca.problem import decompose_moments
from bnn_jax.cdmca.settings import Settings
from bnn_jax.cdmca.streaming import stream_moments
from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.linalg.eigen import leading_components
from bnn_jax.links import Paired

_RIDGES = (0.01, 1.0, 30.0)
_MIN_ARRANGEMENTS = 20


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
    exchangeable = {d: _exchangeable_blocks(data, d) for d in _shuffled_views(data)}
    statistics = [[_steps(observed, f, settings.n_components) for f in frames]]
    for _ in range(n_permutations):
        tables = [
            table.take(_shuffle(rng, exchangeable[d], table.shape[0]))
            if d in exchangeable
            else table
            for d, table in enumerate(data.tables)
        ]
        moments = stream_moments(data.graph, tables)
        statistics.append([_steps(moments, f, settings.n_components) for f in frames])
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


def _steps(moments: Moments, frames: list[_Frame], n_steps: int) -> list[float]:
    """The largest eigenvalue left at each step."""
    whiteners, means = [], []
    for view, (basis, covariance_share, ridge) in enumerate(frames):
        share, end = view_end(moments, view)
        constraint = share * (covariance_share * basis.T @ end.covariance() @ basis + ridge)
        # Triangular, so dropping the basis's last vectors only drops the whitener's last columns.
        factor = scipy.linalg.cholesky(constraint, lower=True)
        whiteners.append(scipy.linalg.solve_triangular(factor, basis.T, lower=True).T)
        means.append(end.mean)
    blocks = {
        (d, e): whiteners[d].T @ h @ whiteners[e]
        for (d, e), h in objective_blocks(moments, means).items()
    }
    values = []
    for step in range(n_steps):
        sizes = [max(whitener.shape[1] - step, 0) for whitener in whiteners]
        left = {(d, e): h[: sizes[d], : sizes[e]] for (d, e), h in blocks.items()}
        values.append(leading_components(left, [np.ones(n, bool) for n in sizes], 1)[0][0])
    return values


def _shuffled_views(data: Dataset) -> list[int]:
    """All but one, where that breaks every link. A view without groups is the one to keep still:
    shuffling it freely would break up whatever the other view's groups stand for."""
    views = list(range(len(data.tables)))
    if all(isinstance(block, Paired) for block in data.graph.values()):
        return views[1:]
    grouped = [d for d in views if data.groups[d] is not None]
    return grouped if len(grouped) == 1 and set(data.graph) == {(0, 1)} else views


def _exchangeable_blocks(data: Dataset, view: int) -> list[np.ndarray]:
    """Arrays (groups, rows of a group): whole groups trade places with others of their size."""
    rows, codes = np.flatnonzero(data.degrees[view]), data.kept_together[view]
    if codes is None:
        return [rows[:, None]]
    rows = rows[np.argsort(codes[rows], kind="stable")]
    sizes = np.bincount(codes[rows])[codes[rows]]
    blocks = [rows[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
    if sum(math.lgamma(len(block) + 1) for block in blocks) < math.log(_MIN_ARRANGEMENTS):
        raise ValueError(
            f"Groups are shuffled whole, among groups of equal size, and those of view {view} have "
            f"fewer than {_MIN_ARRANGEMENTS} arrangements. Trim the groups to equal sizes."
        )
    return blocks


def _shuffle(rng: np.random.Generator, blocks: list[np.ndarray], n_rows: int) -> np.ndarray:
    order = np.arange(n_rows)
    for block in blocks:
        order[block] = block[rng.permutation(len(block))]
    return order
