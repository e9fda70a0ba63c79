"""Fitting a linear model to checked views: choose, solve, and describe the solution."""

from collections.abc import Sequence

import numpy as np

from bnn_jax.cdmca.correlations import mean_correlations, projected_products
from bnn_jax.cdmca.dataset import Dataset, prepared
from bnn_jax.cdmca.decomposition import Components, components
from bnn_jax.cdmca.limits import check_rank
from bnn_jax.cdmca.model import Model, Regression, ViewModel
from bnn_jax.cdmca.moments import Block, End, Moments, directed_blocks, view_end
from bnn_jax.cdmca.priors import fitted_priors
from bnn_jax.cdmca.problem import decompose_moments, direct_components, weighted_graph
from bnn_jax.cdmca.selection import choose
from bnn_jax.cdmca.settings import Settings
from bnn_jax.cdmca.streaming import stream_moments
from bnn_jax.cdmca.trials import Choice
from bnn_jax.cdmca.validation import validated_ranking
from bnn_jax.linalg.arrays import Matrix, divide_or_zero
from bnn_jax.linalg.eigen import component_signs
from bnn_jax.linalg.moments import column_moments
from bnn_jax.linalg.row_space import RowSpace
from bnn_jax.links import Graph


def fit(
    settings: Settings,
    views: Sequence[Matrix],
    graph: Graph,
    groups: Sequence[np.ndarray | None] | None = None,
) -> Model:
    """The arguments are those of `dataset.prepared`."""
    with prepared(settings, views, graph, groups) as (data, spaces):
        return _fit(settings, views, data, spaces)


def _fit(
    settings: Settings, views: Sequence[Matrix], data: Dataset, spaces: list[RowSpace]
) -> Model:
    check_rank(settings.n_components, [min(t.shape) for t in data.tables], data.graph)
    choice = choose(settings, data)
    found, moments = _solve(settings, data, choice)
    lifted = [space.lift(w) for space, w in zip(spaces, found.weights, strict=True)]
    signs = component_signs(lifted)
    found = found._replace(weights=[w * signs for w in found.weights])

    correlations = mean_correlations(projected_products(moments, found.weights))
    ranking = validated_ranking(settings, data, choice, found, correlations)
    view_models = []
    for d, space in enumerate(spaces):
        end = view_end(moments, d)[1]
        view_models.append(
            ViewModel(
                _in_own_units(space, found.means[d]),
                space.table.gain[:, None] * lifted[d] * signs,
                found.deviations[d],
                _loadings(space, end, found.weights[d], data.degrees[d]),
                _regression(found, d, Block(1, end, end, end.square), space),
                fitted_priors(views[d], data.degrees[d]),
            )
        )
    predictors = {
        (d, e): _regression(found, d, b, spaces[e]) for d, e, b in directed_blocks(moments)
    }
    chosen = choice.shrinkage, choice.locality, list(choice.search)
    return Model(view_models, predictors, found.eigenvalues, correlations, ranking, *chosen)


def _solve(settings: Settings, data: Dataset, choice: Choice) -> tuple[Components, Moments]:
    """The components, and the moments along the links as they were given."""
    graph = weighted_graph(settings, data, choice.locality)
    moments = stream_moments(graph, data.tables)
    found = direct_components(settings, moments, data.n_columns, choice.shrinkage)
    if found is None:
        problem = decompose_moments(settings, moments, data.n_columns, choice.shrinkage)
        check_rank(settings.n_components, [len(s.variances) for s in problem.spectra], graph)
        found = components(
            problem, settings.n_components, choice.shrinkage, settings.resolved_constraint
        )
    return found, moments if graph is data.graph else stream_moments(data.graph, data.tables)


def _in_own_units(space: RowSpace, point: np.ndarray) -> np.ndarray:
    return space.table.shift + divide_or_zero(space.lift(point[:, None])[:, 0], space.table.gain)


def _loadings(space: RowSpace, end: End, weights: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    with_components = end.covariance_times(weights)
    is_wide = space.combinations is not None
    variances = (
        column_moments(space.table, degrees)[1] if is_wide else np.diag(end.square) - end.mean**2
    )
    scales = np.outer(variances, (weights * with_components).sum(axis=0))
    return divide_or_zero(space.lift(with_components), np.sqrt(np.maximum(scales, 0))).clip(-1, 1)


def _regression(found: Components, view: int, block: Block, target: RowSpace) -> Regression:
    """Least squares along the block's links, from the left end's embedding to the right end."""
    unit = divide_or_zero(1.0, found.deviations[view])
    weights = found.weights[view] * unit
    inverse = np.linalg.pinv(
        weights.T @ block.left.covariance_times(weights), 1e-10, hermitian=True
    )
    slopes = inverse @ block.transpose().covariance_times(weights).T
    intercept = block.right.mean - (block.left.mean - found.means[view]) @ weights @ slopes
    coefficients = divide_or_zero(target.lift(slopes.T * unit).T, target.table.gain)
    return Regression(coefficients, _in_own_units(target, intercept))
