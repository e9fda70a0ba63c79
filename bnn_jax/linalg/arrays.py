"""One body of code for two kinds of array.

Given JAX arrays, the linear algebra is traceable and stays on the device. Given NumPy arrays, the
same lines run at once in float64, so that a small table never waits for a compiler.
"""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np
import scipy.sparse

from bnn_jax.linalg.lazy_jax import jax, jax_is_loaded, jnp

Array: TypeAlias = Any  # NumPy or JAX
Matrix: TypeAlias = Any  # NumPy or SciPy sparse
_HOST_TYPES = frozenset({np.ndarray, np.float64, float, int})
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def full_precision(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Runs with true float32 products, where a TPU would use bfloat16 and a GPU TF32."""

    @functools.wraps(function)
    def wrapped(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        if not jax_is_loaded():
            return function(*args, **kwargs)
        with jax.default_matmul_precision("highest"):
            return function(*args, **kwargs)

    return wrapped


def namespace(*trees: Any) -> Any:
    """`jax.numpy` if any leaf is a JAX array or tracer, else `numpy`."""
    if _HOST_TYPES.issuperset(map(type, trees)) or not jax_is_loaded():
        return np
    return jnp if any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(trees)) else np


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


def count_in_rows(marked: np.ndarray) -> np.ndarray:
    """`marked.sum(axis=1)` for booleans, eight at a time."""
    return np.bitwise_count(np.packbits(marked, axis=1)).sum(axis=1, dtype=np.int64)


def divide_or_zero(numerator: Array, denominator: Array) -> Array:
    xp = namespace(numerator, denominator)
    positive = denominator > 0
    if xp is np and np.count_nonzero(positive) == np.size(positive):
        return numerator / denominator
    return xp.where(positive, numerator / xp.where(positive, denominator, 1), 0)
