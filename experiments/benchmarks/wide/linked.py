"""`CDMCA` with sparse views, links and locality. No library has these, so SciPy is the baseline."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
from sklearn.utils.extmath import safe_sparse_dot

from bnn_jax import CDMCA
from bnn_jax.metrics.correlation import per_dimension_correlations
from experiments.benchmarks.case import Work
from experiments.benchmarks.wide.inputs import N_COMPONENTS, Linked, linked

_SHRINKAGE = 0.1
_HEAT_BANDWIDTH = 200.0


def ours(locality: int | str | None = None, **shape: Any) -> Work:
    data = linked(**shape)
    bandwidth = _HEAT_BANDWIDTH if locality == "full" else "auto"
    model = CDMCA(N_COMPONENTS, _SHRINKAGE, locality, scale=None, bandwidth=bandwidth)
    return _work(lambda: model.fit(data.views, data.links).weights_, data)


def baseline(locality: int | str | None = None, search: str = "", **shape: Any) -> Work:
    """The same weights, and nothing else: no checks, loadings, predictors or ranking rule."""
    data = linked(**shape)
    nearest = (
        {"Faiss": _faiss_search, "scikit-learn": _sklearn_search}[search]() if search else None
    )

    def kernel(x: np.ndarray) -> Any:
        return _heat_kernel(x) if nearest is None else _neighbour_kernel(*nearest(x, locality))

    def call() -> list[np.ndarray]:
        (x, y), links = data.views, data.links
        ones = np.ones(x.shape[0])
        if locality is not None:
            left, right = kernel(x), kernel(y)
            degrees = left @ (right @ ones), right @ (left @ ones)
            return _solve(data.views, degrees, (left @ x).T @ (right @ y))
        if links is None:
            return _solve(data.views, (ones, ones), safe_sparse_dot(x.T, y, dense_output=True))
        return _solve(data.views, (links @ ones, ones @ links), x.T @ (links @ y))

    return _work(call, data)


def _solve(views: list[Any], degrees: tuple[np.ndarray, ...], cross: np.ndarray) -> list[Any]:
    total, means, factors = degrees[0].sum(), [], []
    for x, own in zip(views, degrees, strict=True):
        means.append(own @ x / total)
        weighted = scipy.sparse.diags_array(np.sqrt(own / total)) @ x
        covariance = safe_sparse_dot(weighted.T, weighted, dense_output=True)
        covariance -= np.outer(means[-1], means[-1])
        ridge = _SHRINKAGE * covariance.diagonal().mean() * np.eye(len(covariance))
        factors.append(scipy.linalg.cholesky((1 - _SHRINKAGE) * covariance + ridge))
    whitened = cross / total - np.outer(*means)
    for factor in factors:
        whitened = scipy.linalg.solve_triangular(factor, whitened, trans="T").T
    size = whitened.shape[1]
    right = scipy.linalg.eigh(
        whitened.T @ whitened, subset_by_index=(size - N_COMPONENTS, size - 1)
    )
    turns = whitened @ right[1], right[1]
    return [scipy.linalg.solve_triangular(f, turn) for f, turn in zip(factors, turns, strict=True)]


def _heat_kernel(x: np.ndarray) -> np.ndarray:
    squares = (x * x).sum(axis=1, keepdims=True)
    left, right = np.c_[2 * x, -squares, -np.ones(len(x))], np.c_[x, np.ones(len(x)), squares]
    exponents = left / _HEAT_BANDWIDTH @ right.T
    return np.exp(exponents, out=exponents)


def _neighbour_kernel(squares: np.ndarray, neighbours: np.ndarray) -> scipy.sparse.csr_array:
    """Each row is its own first neighbour, at weight 1."""
    weights = np.exp(-squares.astype(float) / squares[:, 1:].mean())
    starts = np.arange(0, weights.size + 1, weights.shape[1])
    picked = scipy.sparse.csr_array((weights.ravel(), neighbours.ravel(), starts))
    return picked.maximum(picked.T)


def _faiss_search() -> Callable:
    import faiss

    return lambda x, count: faiss.knn(single := x.astype(np.float32), single, count + 1)


def _sklearn_search() -> Callable:
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(algorithm="brute", metric="sqeuclidean")
    return lambda x, count: search.fit(x).kneighbors(x, count + 1)


def _work(call: Callable[[], list[np.ndarray]], data: Linked) -> Work:
    def quality(weights: list[np.ndarray]) -> dict[str, float]:
        embeddings = (x @ own for x, own in zip(data.held_out, weights, strict=True))
        return {"held_out": per_dimension_correlations(*embeddings).sum()}

    return Work(call, quality)
