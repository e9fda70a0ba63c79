"""The largest inner products, without storing them all."""

import numpy as np

from bnn_jax.linalg.arrays import Matrix, dense
from bnn_jax.linalg.table import row_chunks
from bnn_jax.linalg.threads import in_parallel

_CANDIDATE_BLOCK = 2**14
_GROUPS_PER_PLACE, _FEWEST_GROUPS, _GROUP_SIZE = 4, 128, 32
_PASSES = 4  # over each chunk of products, so it is that much smaller than one that is read once


def top_inner_products(
    queries: Matrix, candidates: Matrix, k: int, offsets: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the indices and values of its `k` largest inner products, best first.

    `offsets` has one number to add for each candidate. The first candidate wins a tie.
    """
    n_candidates = candidates.shape[0]
    n_blocks = -(-n_candidates // max(_CANDIDATE_BLOCK, 4 * k))
    step = -(-n_candidates // n_blocks)
    starts = range(0, n_candidates, step)
    blocks = [candidates[start : start + step].T for start in starts]
    if isinstance(candidates, np.ndarray) and queries.shape[0] > candidates.shape[1]:
        blocks = [np.ascontiguousarray(block) for block in blocks]  # BLAS then need not pack them

    # One block of products lives at a time, so that the allocator can hand its pages out again.
    def products(rows: slice, start: int, block: Matrix) -> np.ndarray:
        found = dense(queries[rows] @ block)
        if offsets is not None:
            found += offsets[start : start + step]
        return found

    def search(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        found = []
        for start, block in zip(starts, blocks, strict=True):
            columns, values = _contenders(products(rows, start, block), k)
            found.append((start + columns, values))
        indices, values = map(np.hstack, zip(*found, strict=True))
        order = np.argsort(-values, axis=1, kind="stable")[:, : min(k, n_candidates)]
        own = np.arange(len(order))[:, None]
        return indices[own, order], values[own, order]

    chunks = row_chunks(queries.shape[0], _PASSES * step)
    indices, values = zip(*in_parallel(search, chunks), strict=True)
    return np.concatenate(indices), np.concatenate(values)


def _contenders(products: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's `k` largest and a few more, padded with -inf.

    The kth largest of some groups' maxima is a floor that few pass, and is several times cheaper
    to find than the kth largest of all.
    """
    n_rows, width = products.shape
    n_groups = min(max(_GROUPS_PER_PLACE * k, _FEWEST_GROUPS, width // _GROUP_SIZE), width)
    k = min(k, width)
    maxima = products[:, : width - width % n_groups].reshape(n_rows, -1, n_groups).max(axis=1)
    floor = np.partition(maxima, -k, axis=1)[:, -k, None]
    cells = np.flatnonzero(products >= floor)
    if len(cells) > n_rows * n_groups:  # ties at the floor, of which the first k are enough
        tied = products == floor
        cells = np.flatnonzero((products > floor) | (tied & (tied.cumsum(axis=1) <= k)))
    counts = np.diff(np.searchsorted(cells, np.arange(n_rows + 1) * width))
    filled = np.arange(max(counts.max(), k)) < counts[:, None]
    columns, values = np.zeros(filled.shape, np.int64), np.full(filled.shape, -np.inf)
    columns[filled], values[filled] = cells % width, products.ravel()[cells]
    return columns, values
