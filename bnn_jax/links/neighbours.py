"""The heat kernel kept to each row's nearest neighbours: a sparse S."""

import math

import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import Matrix, dense
from bnn_jax.linalg.top_k import top_inner_products
from bnn_jax.links.sparse import Sparse

EXACT_SEARCH_ROWS = 20_000
_SEARCH_COLUMNS = 128
_PROBED_CELLS = 24


def neighbour_kernel(points: Matrix, n_neighbours: int, bandwidth: float | None = None) -> Sparse:
    """S, symmetric with a unit diagonal: two rows are neighbours if either picks the other.

    By default t is the mean squared distance from a row to its neighbours.
    """
    n_rows = points.shape[0]
    identity = scipy.sparse.eye_array(n_rows)
    if n_rows < 2:
        return Sparse.from_matrix(identity)
    distances, neighbours = nearest_neighbours(points, min(n_neighbours, n_rows - 1))
    found = neighbours >= 0
    rows, distances = np.nonzero(found)[0], distances[found]
    weights = np.exp(-distances / (bandwidth or distances.mean() or 1.0))
    picked = scipy.sparse.csr_array((weights, (rows, neighbours[found])), (n_rows, n_rows))
    return Sparse.from_matrix(picked.maximum(picked.T) + identity)


def nearest_neighbours(points: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Squared distances to, and indices of, each row's `count` nearest other rows.

    Exact up to 20,000 rows. Beyond that approximate, and an index of -1 means none was found.
    """
    if not scipy.sparse.issparse(points):
        points = points - points.min(axis=0)
    # Rounding to float32 makes tied distances tie again, whatever unit the columns came in. A power
    # of two brings them into its range, and changes no digit.
    unit = np.ldexp(1.0, np.frexp(max(points.max(), -points.min()))[1])
    points = (points / unit).astype(np.float32)
    search = _approximate_search if points.shape[0] > EXACT_SEARCH_ROWS else _exact_search
    distances, neighbours = search(points, count + 1)
    is_self = neighbours == np.arange(points.shape[0])[:, None]
    others = np.argsort(is_self, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(distances, others, 1) * unit**2, np.take_along_axis(
        neighbours, others, 1
    )


def _exact_search(points: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    points = points.astype(float)
    squares = (points * points).sum(axis=1)
    neighbours, closeness = top_inner_products(points, points, count, -squares / 2)
    return np.maximum(squares[:, None] - 2 * closeness, 0), neighbours


def _approximate_search(points: Matrix, count: int) -> tuple[np.ndarray, np.ndarray]:
    import faiss  # brings its own OpenMP, so it is loaded only when needed
    from sklearn.utils.extmath import randomized_svd  # slow to import

    if points.shape[1] > _SEARCH_COLUMNS:
        points = points @ randomized_svd(points, _SEARCH_COLUMNS, n_iter=3, random_state=0)[2].T
    points = np.ascontiguousarray(dense(points), np.float32)
    n_rows, width = points.shape
    n_cells = min(2 * math.isqrt(n_rows), n_rows // 40)
    # An inverted file gives the same answer on every run; a graph index built in parallel does not.
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(width), width, n_cells)
    index.train(points)
    index.add(points)
    index.nprobe = max(_PROBED_CELLS, 2 * count * n_cells // n_rows)
    distances, neighbours = index.search(points, count)
    return np.asarray(distances), np.asarray(neighbours)
