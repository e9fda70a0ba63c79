"""The poster's locality, s_ij = exp(-|x_i - x_j|^2 / t), between all rows and never stored."""

import dataclasses
from typing import Any

import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import Array, Matrix, dense, full_precision, namespace
from bnn_jax.linalg.lazy_jax import jax, jnp, pytree
from bnn_jax.linalg.threads import in_parallel
from bnn_jax.links.base import Weights

AUTO_BANDWIDTH = 0.3  # times the median squared distance
_MEDIAN_ROWS = 1000
_TRACED_BLOCK_ROWS = 256
_TILE_SIDE = 256  # a tile stays in the cache between its passes
_COINCIDENT = 1e-5  # relative to the mean squared distance


@pytree
@dataclasses.dataclass(frozen=True)
class HeatKernel(Weights):
    """exp(-|left_i - right_j|^2): the points are in units of the bandwidth's root."""

    left: Array
    right: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[0]

    def transpose(self) -> "HeatKernel":
        return HeatKernel(self.right, self.left)

    @full_precision
    def multiply(self, x: Array) -> Array:
        if namespace(self, x) is np:
            return _tiled_product(self, x)
        return jax.lax.map(
            lambda point: jnp.exp(-_squared_distances(point[None], self.right)[0]) @ x,
            jnp.asarray(self.left),
            batch_size=min(_TRACED_BLOCK_ROWS, self.shape[0]),
        )

    def take(self, left: np.ndarray, right: np.ndarray) -> "HeatKernel":
        return HeatKernel(self.left[left], self.right[right])


def heat_kernel(points: Array, bandwidth: Array | None = None) -> HeatKernel:
    """S for `points` (rows, columns). By default t is 0.3 times the median squared distance."""
    if bandwidth is None:
        bandwidth = AUTO_BANDWIDTH * median_squared_distance(points)
    scaled = _centred(points) / bandwidth**0.5
    return HeatKernel(scaled, scaled)


@full_precision
def median_squared_distance(points: Array) -> Array:
    """Over pairs of rows that differ, among at most 1,000 evenly spaced rows; 1 if none do."""
    xp = namespace(points)
    sample = _centred(points[:: -(-points.shape[0] // _MEDIAN_ROWS)])
    distances = _squared_distances(sample, sample)
    apart = distances > _COINCIDENT * distances.mean()
    return xp.nanmedian(xp.where(apart, distances, xp.where(apart.any(), xp.nan, 1.0)))


def _centred(points: Array) -> Array:
    """An offset would cancel in the distances, and take their precision with it."""
    return points if scipy.sparse.issparse(points) else points - points.mean(axis=0)


def _tiled_product(kernel: HeatKernel, x: Matrix) -> np.ndarray:
    """S @ x. Of a symmetric kernel, a tile above the diagonal also serves for its mirror image."""
    left, right = _exponent_factors(kernel.left, kernel.right)
    is_symmetric = kernel.left is kernel.right
    tiles = [(right[own].T, x[own]) for own in _tile_sides(kernel.shape[1])]

    def strip(rows: slice) -> np.ndarray:
        """What these rows add to the product, from the first of them on."""
        factor, first = left[rows], rows.start // _TILE_SIDE * is_symmetric
        own, mirrored = 0, []
        for place, (columns, operand) in enumerate(tiles[first:]):
            tile = dense(factor @ columns)
            own += np.exp(np.minimum(tile, 0, out=tile), out=tile) @ operand
            if is_symmetric and place:
                mirrored.append(tile.T @ tiles[first][1])
        return np.concatenate([own, *mirrored])

    product, strips = np.zeros((kernel.shape[0], x.shape[1])), _tile_sides(kernel.shape[0])
    for rows, part in zip(strips, in_parallel(strip, strips), strict=True):
        product[rows.start : rows.start + len(part)] += part
    return product


def _tile_sides(length: int) -> list[slice]:
    return [slice(start, start + _TILE_SIDE) for start in range(0, length, _TILE_SIDE)]


def _exponent_factors(a: Matrix, b: Matrix) -> tuple[Matrix, Matrix]:
    """L and R such that L R' is minus the squared distances, with no further pass over it."""
    stack: Any = scipy.sparse.hstack if scipy.sparse.issparse(a) else np.hstack
    lengths = [(x * x).sum(axis=1)[:, None] for x in (a, b)]
    left = stack([2 * a, -lengths[0], -np.ones_like(lengths[0])])
    right = stack([b, np.ones_like(lengths[1]), lengths[1]])
    return (left.tocsr(), right.tocsr()) if scipy.sparse.issparse(left) else (left, right)


def _squared_distances(a: Array, b: Array) -> Array:
    lengths = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1)
    return namespace(a, b).maximum(lengths - 2 * dense(a @ b.T), 0)
