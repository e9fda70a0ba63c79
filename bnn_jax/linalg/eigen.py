"""The one eigen-solve: the leading components of a symmetric matrix of whitened blocks."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy.linalg

from bnn_jax.linalg.arrays import Array, namespace
from bnn_jax.linalg.lapack import eigh, thin_svd

_TIE = 1e-3
_SMALL_MATRIX = 80


def leading_components(
    blocks: Mapping[tuple[int, int], Array], present: Sequence[Array], count: int
) -> tuple[Array, list[Array]]:
    """The `count` largest eigenvalues, and each view's part of their unit eigenvectors.

    `blocks[d, e]`, for d <= e, is the block between views d and e; those not given are zero.
    `present[d]` marks the axes that view d really has. Components beyond the rank are zero.
    """
    xp = namespace(blocks)
    if len(present) == 2 and set(blocks) == {(0, 1)}:
        rank = xp.minimum(*(axes.sum() for axes in present))
        values, left, right = _leading_singular(blocks[0, 1], count)
        parts = [left * 0.5**0.5, right * 0.5**0.5]
    else:
        is_present = xp.concatenate(present)
        rank, sizes = is_present.sum(), [len(axes) for axes in present]
        matrix = _assemble(blocks, sizes)
        if xp is not np:  # traced shapes cannot shrink, so absent axes are sent to the bottom
            matrix -= xp.diag(~is_present) * 2 * xp.linalg.norm(matrix)
        values, vectors = _leading_eigen(matrix, count)
        parts = xp.split(vectors, np.cumsum(sizes)[:-1])

    exists, missing = xp.arange(len(values)) < rank, count - len(values)
    values, parts = values * exists, [part * exists for part in parts]
    if missing:
        return xp.pad(values, (0, missing)), [xp.pad(p, ((0, 0), (0, missing))) for p in parts]
    return values, parts


def largest_eigenvalue(blocks: Mapping[tuple[int, int], np.ndarray], sizes: Sequence[int]) -> float:
    """That of `leading_components`, with no eigenvector. It is 0 if there are no axes."""
    if len(sizes) == 2 and set(blocks) == {(0, 1)}:
        short = blocks[0, 1] if sizes[0] <= sizes[1] else blocks[0, 1].T
        return np.sqrt(np.linalg.eigvalsh(short @ short.T).max(initial=0))
    return np.linalg.eigvalsh(_assemble(blocks, sizes))[-1] if sum(sizes) else 0.0


def component_signs(weights: Sequence[Array]) -> Array:
    """The signs that make each component's largest weight positive; the first wins a near tie."""
    xp = namespace(weights)
    stacked = xp.concatenate(weights)
    size = xp.abs(stacked)
    first_largest = xp.argmax(size >= (1 - _TIE) * size.max(axis=0), axis=0)
    return xp.where(stacked[first_largest, xp.arange(stacked.shape[1])] < 0, -1, 1)


def _assemble(blocks: Mapping[tuple[int, int], Array], sizes: Sequence[int]) -> Array:
    xp, dtype = namespace(blocks), next(iter(blocks.values())).dtype

    def block(d: int, e: int) -> Array:
        if d > e:
            return block(e, d).T
        return blocks[d, e] if (d, e) in blocks else xp.zeros((sizes[d], sizes[e]), dtype)

    views = range(len(sizes))
    return xp.block([[block(d, e) for e in views] for d in views])


def _leading_eigen(matrix: Array, count: int) -> tuple[Array, Array]:
    xp, size = namespace(matrix), len(matrix)
    # SciPy can skip the other eigenvectors, but holds the GIL: on small matrices threads win.
    if xp is np and size > _SMALL_MATRIX and count < size // 4:
        values, vectors = scipy.linalg.eigh(matrix, subset_by_index=(size - count, size - 1))
        if len(values) == count:  # LAPACK can return too few when many eigenvalues coincide
            return values[::-1], vectors[:, ::-1]
    values, vectors = eigh(matrix)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def _leading_singular(matrix: Array, count: int) -> tuple[Array, Array, Array]:
    xp = namespace(matrix)
    if xp is not np:
        left, values, right = thin_svd(matrix)
        return values[:count], left[:, :count], right[:count].T
    if matrix.shape[0] > matrix.shape[1]:
        values, right, left = _leading_singular(matrix.T, count)
        return values, left, right
    # float64 can afford the square, which is several times quicker than a whole SVD.
    left = _leading_eigen(matrix @ matrix.T, count)[1]
    right, triangle = np.linalg.qr(matrix.T @ left)
    values = np.diag(triangle)
    return np.abs(values), left, right * np.where(values < 0, -1, 1)
