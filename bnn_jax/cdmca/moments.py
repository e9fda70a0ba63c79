"""All that the solver needs to know of the data: first and second moments along the links."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from bnn_jax.linalg.arrays import Array, namespace
from bnn_jax.links.base import Weights
from bnn_jax.links.graph import Graph, directions


class End(NamedTuple):
    """E[x] and E[x x'] at one end of a link drawn by weight."""

    mean: Array
    square: Array

    def covariance(self) -> Array:
        return self.square - namespace(self).outer(self.mean, self.mean)

    def covariance_times(self, weights: Array) -> Array:
        return self.square @ weights - self.mean[:, None] * (self.mean @ weights)


class Block(NamedTuple):
    """The moments of the links between two views, or within one."""

    weight: Array  # in each direction
    left: End
    right: End
    cross: Array  # E[x y']

    def transpose(self) -> "Block":
        return Block(self.weight, self.right, self.left, self.cross.T)

    def covariance_times(self, weights: Array) -> Array:
        """The covariance of the left end's columns with the right end's embedding."""
        return self.cross @ weights - self.left.mean[:, None] * (self.right.mean @ weights)

    def cross_about(self, left_origin: Array, right_origin: Array) -> Array:
        """E[(x - left_origin) (y - right_origin)']."""
        stack = namespace(self).stack
        left = stack([left_origin, self.left.mean - left_origin], axis=1)
        return self.cross - left @ stack([self.right.mean, right_origin])


Moments: TypeAlias = Mapping[tuple[int, int], Block]


def both_degrees(links: Weights) -> tuple[Array, Array]:
    return links.degrees(), links.transpose().degrees()


def gather_moments(
    graph: Graph,
    end: Callable[[int, Array], End],
    along: Callable[[int, int], tuple[Array, Array, Array]],
) -> Moments:
    """`end(d, shares)` weights view d's rows by shares that sum to 1.

    `along(d, e)` is X'WY, and the degrees of the left rows and of the right ones.
    """
    moments = {}
    for d, e in graph:
        products, left, right = along(d, e)
        total = left.sum()
        unit = 1 / namespace(total).where(total > 0, total, 1)
        if d == e:
            ends = (end(d, (left + right) * unit / 2),) * 2
            products = (products + products.T) / 2
        else:
            ends = end(d, left * unit), end(e, right * unit)
        moments[d, e] = Block(directions(d, e) * total, *ends, products * unit)
    return moments


def moments_of_arrays(graph: Graph, views: Sequence[Array]) -> Moments:
    """For dense views in memory; traceable. Sums over sharded rows are left to the compiler."""
    return gather_moments(
        graph,
        lambda d, shares: End(shares @ views[d], views[d].T @ (shares[:, None] * views[d])),
        lambda d, e: (views[d].T @ graph[d, e].multiply(views[e]), *both_degrees(graph[d, e])),
    )


def directed_blocks(moments: Moments) -> list[tuple[int, int, Block]]:
    """Each block in both of its directions."""
    forward = [(d, e, block) for (d, e), block in moments.items()]
    return forward + [(e, d, block.transpose()) for d, e, block in forward]


def view_end(moments: Moments, view: int) -> tuple[Array, End]:
    """A view's share of all link ends, and its degree-weighted moments."""
    blocks = directed_blocks(moments)
    own = [block for d, _, block in blocks if d == view]
    weight = sum(block.weight for block in own)
    share = weight / sum(block.weight for _, _, block in blocks)
    if all(block.left is own[0].left for block in own):
        return share, own[0].left
    mean = sum(block.weight / weight * block.left.mean for block in own)
    return share, End(mean, sum(block.weight / weight * block.left.square for block in own))
