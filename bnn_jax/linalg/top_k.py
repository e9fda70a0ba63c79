"""The largest inner products, without storing them all."""

import functools
from typing import TypeAlias

import numpy as np

from bnn_jax.linalg.arrays import Matrix, dense
from bnn_jax.linalg.screening import in_chunks, members, screen

Found: TypeAlias = tuple[np.ndarray, np.ndarray]  # indices and values, (queries, k) each

MAX_MATCHES = 100_000_000  # 1.6 GB of indices and values
_CANDIDATE_BLOCK = 2**15
_PASSES = 4  # over each chunk of products, so it is that much smaller than one that is read once
_FEWEST_SCREENED_QUERIES, _FEWEST_CANDIDATES_PER_PLACE = 32, 16
_CROWD = 4  # times k


def check_match_count(n_queries: int, n_candidates: int, k: int) -> None:
    if n_queries * min(k, n_candidates) > MAX_MATCHES:
        raise ValueError(
            f"{n_queries:,} queries with {min(k, n_candidates):,} matches each are past the limit "
            f"of {MAX_MATCHES:,} matches. Lower k, or match the queries in parts."
        )


def top_inner_products(
    queries: Matrix, candidates: Matrix, k: int, offsets: np.ndarray | None = None
) -> Found:
    """For each query, the indices and values of its `k` largest inner products, best first.

    `offsets` has one number to add for each candidate. The first candidate wins a tie.
    """
    are_dense = isinstance(queries, np.ndarray) and isinstance(candidates, np.ndarray)
    if are_dense and offsets is not None:
        queries = np.column_stack([queries, np.ones(len(queries))])
        candidates, offsets = np.column_stack([candidates, offsets]), None
    is_screened = are_dense and len(queries) >= _FEWEST_SCREENED_QUERIES

    def search(start: int) -> Found:
        block = candidates[start : start + step]
        if is_screened and len(block) >= _FEWEST_CANDIDATES_PER_PLACE * k:
            indices, values = _screened_search(queries, block, k)
        else:
            own = None if offsets is None else offsets[start : start + step]
            indices, values = _full_search(queries, block, k, own)
        return start + indices, values

    def merged(best: Found, more: Found) -> Found:
        return _best_first(np.hstack([best[0], more[0]]), np.hstack([best[1], more[1]]), k)

    n_candidates = candidates.shape[0]
    n_blocks = -(-n_candidates // max(_CANDIDATE_BLOCK, 4 * k))
    step = -(-n_candidates // n_blocks)
    return functools.reduce(merged, map(search, range(0, n_candidates, step)))


def _full_search(
    queries: Matrix, candidates: Matrix, k: int, offsets: np.ndarray | None = None
) -> Found:
    columns = candidates.T

    def search(rows: slice) -> Found:
        products = dense(queries[rows] @ columns)
        if offsets is not None:
            products += offsets
        return _largest(products, k)

    return _joined(in_chunks(search, queries.shape[0], _PASSES * candidates.shape[0]))


def _screened_search(queries: np.ndarray, candidates: np.ndarray, k: int) -> Found:
    """No winner is below the kth largest of the groups' maxima. Float64 ranks the few above it."""
    rough, n_candidates = screen(queries, candidates, k), len(candidates)

    def search(chunk: slice) -> Found:
        own, products = queries[chunk], rough.products(chunk)
        maxima = products.max(axis=0)
        floor = _kth_largest(maxima, k) - rough.margin
        rows, groups, inside = members(products, maxima >= floor)
        member, place = np.divmod(np.flatnonzero(inside >= floor.take(rows)), len(rows))
        cells = np.sort((rows * n_candidates + groups)[place] + member * maxima.shape[1])
        rows, columns = np.divmod(cells, n_candidates)
        counts = np.bincount(rows, minlength=len(own))
        crowded = counts > _CROWD * k  # by ties, or by what float32 cannot tell apart
        counts[crowded] = 0
        filled = np.arange(max(counts.max(), k)) < counts[:, None]
        indices = np.zeros(filled.shape, np.intp)
        indices[filled] = columns[~crowded[rows]]
        values = np.einsum("qmc,qc->qm", candidates.take(indices, axis=0), own)
        indices, values = _best_first(indices, np.where(filled, values, -np.inf), k)
        if crowded.any():
            indices[crowded], values[crowded] = _full_search(own[crowded], candidates, k)
        return indices, values

    row_cells = max(n_candidates, 2 * k * candidates.shape[1])
    return _joined(in_chunks(search, len(queries), row_cells))


def _joined(chunks: list[Found]) -> Found:
    indices, values = zip(*chunks, strict=True)
    return np.concatenate(indices), np.concatenate(values)


def _largest(products: np.ndarray, k: int) -> Found:
    k = min(k, products.shape[1])
    floor = _kth_largest(products, k)
    kept = products >= floor
    if np.count_nonzero(kept) > len(kept) * k:  # ties at the floor, of which the first are kept
        tied = products == floor
        spare = k - np.count_nonzero(products > floor, axis=1, keepdims=True)
        kept &= ~tied | (tied.cumsum(axis=1) <= spare)
    cells = np.flatnonzero(kept).reshape(-1, k)
    return _best_first(cells % products.shape[1], products.take(cells), k)


def _kth_largest(values: np.ndarray, k: int) -> np.ndarray:
    return np.partition(values, -k, axis=1)[:, -k, None]


def _best_first(indices: np.ndarray, values: np.ndarray, k: int) -> Found:
    order = np.argsort(-values, axis=1, kind="stable")[:, :k]
    cells = order + np.arange(0, values.size, values.shape[1])[:, None]
    return indices.take(cells), values.take(cells)
