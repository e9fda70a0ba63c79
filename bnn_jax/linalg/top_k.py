"""The largest inner products, without storing them all."""

import numpy as np

from bnn_jax.linalg.table import row_chunks

_CANDIDATE_BLOCK = 2**14


def top_inner_products(
    queries: np.ndarray, candidates: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the indices and values of its `k` largest inner products, best first."""
    k = min(k, len(candidates))
    indices, values = np.empty((len(queries), k), np.int64), np.empty((len(queries), k))
    step = max(_CANDIDATE_BLOCK, 4 * k)
    for rows in row_chunks(len(queries), min(step, len(candidates))):
        best = np.empty((rows.stop - rows.start, 0), np.int64)
        best_values = np.empty(best.shape)
        for start in range(0, len(candidates), step):
            products = queries[rows] @ candidates[start : start + step].T
            cut = max(products.shape[1] - k, 0)
            top = np.argpartition(products, cut, axis=1)[:, cut:]
            best = np.c_[best, start + top]
            best_values = np.c_[best_values, np.take_along_axis(products, top, 1)]
            order = np.lexsort((best, -best_values))[:, :k]
            best, best_values = (np.take_along_axis(x, order, 1) for x in (best, best_values))
        indices[rows], values[rows] = best, best_values
    return indices, values
