"""The largest inner products, without storing them all."""

import numpy as np

from bnn_jax.linalg.arrays import Matrix, dense
from bnn_jax.linalg.table import row_chunks
from bnn_jax.linalg.threads import in_parallel

_CANDIDATE_BLOCK = 2**14


def top_inner_products(
    queries: Matrix, candidates: Matrix, k: int, offsets: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the indices and values of its `k` largest inner products, best first.

    `offsets` has one number to add for each candidate.
    """
    n_candidates, step = candidates.shape[0], max(_CANDIDATE_BLOCK, 4 * k)

    def search(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        best = np.empty((rows.stop - rows.start, 0), np.int64)
        values = np.empty(best.shape)
        for start in range(0, n_candidates, step):
            products = dense(queries[rows] @ candidates[start : start + step].T)
            if offsets is not None:
                products += offsets[start : start + step]
            cut = max(products.shape[1] - k, 0)
            top = np.argpartition(products, cut, axis=1)[:, cut:]
            best = np.hstack([best, start + top])
            values = np.hstack([values, np.take_along_axis(products, top, 1)])
            order = np.lexsort((best, -values))[:, :k]
            best, values = (np.take_along_axis(x, order, 1) for x in (best, values))
        return best, values

    chunks = row_chunks(queries.shape[0], min(step, n_candidates))
    indices, values = zip(*in_parallel(search, chunks), strict=True)
    return np.concatenate(indices), np.concatenate(values)
