"""Sums and products of weights, applied one part at a time and never formed."""

import dataclasses
import functools
import operator

import numpy as np

from bnn_jax.linalg.arrays import Array
from bnn_jax.linalg.lazy_jax import pytree
from bnn_jax.links.base import Weights


@pytree
@dataclasses.dataclass(frozen=True)
class Smoothed(Weights):
    """V = S W S', the poster's proposal: each link spreads to the neighbours of its two ends."""

    left_kernel: Weights
    links: Weights
    right_kernel: Weights

    @property
    def shape(self) -> tuple[int, int]:
        return self.left_kernel.shape[0], self.right_kernel.shape[0]

    def transpose(self) -> "Smoothed":
        return Smoothed(self.right_kernel, self.links.transpose(), self.left_kernel)

    def multiply(self, x: Array) -> Array:
        spread = self.right_kernel.transpose().multiply(x)
        return self.left_kernel.multiply(self.links.multiply(spread))

    def take(self, left: np.ndarray, right: np.ndarray) -> "Smoothed":
        all_left, all_right = map(np.arange, self.links.shape)
        return Smoothed(
            self.left_kernel.take(left, all_left),
            self.links,
            self.right_kernel.take(right, all_right),
        )


@pytree
@dataclasses.dataclass(frozen=True)
class Sum(Weights):
    """The terms added up; all have one shape."""

    terms: tuple[Weights, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return self.terms[0].shape

    def transpose(self) -> "Sum":
        return Sum(tuple(term.transpose() for term in self.terms))

    def multiply(self, x: Array) -> Array:
        return functools.reduce(operator.add, (term.multiply(x) for term in self.terms))

    def take(self, left: np.ndarray, right: np.ndarray) -> "Sum":
        return Sum(tuple(term.take(left, right) for term in self.terms))


@pytree
@dataclasses.dataclass(frozen=True)
class Difference(Weights):
    """`whole` without `part`, whose weights it holds."""

    whole: Weights
    part: Weights

    @property
    def shape(self) -> tuple[int, int]:
        return self.whole.shape

    def transpose(self) -> "Difference":
        return Difference(self.whole.transpose(), self.part.transpose())

    def multiply(self, x: Array) -> Array:
        return self.whole.multiply(x) - self.part.multiply(x)

    def take(self, left: np.ndarray, right: np.ndarray) -> "Difference":
        return Difference(self.whole.take(left, right), self.part.take(left, right))
