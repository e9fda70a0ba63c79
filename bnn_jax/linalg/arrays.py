"""One body of code for two kinds of array.

Given JAX arrays, the linear algebra is traceable and stays on the device. Given NumPy arrays, the
same lines run at once in float64, so that a small table never waits for a compiler.
"""

from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse

Array: TypeAlias = Any  # NumPy or JAX
Matrix: TypeAlias = Any  # NumPy or SciPy sparse


def namespace(*trees: Any) -> Any:
    """`jax.numpy` if any leaf is a JAX array or tracer, else `numpy`."""
    return jnp if any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(trees)) else np


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


def divide_or_zero(numerator: Array, denominator: Array) -> Array:
    xp = namespace(numerator, denominator)
    positive = denominator > 0
    return xp.where(positive, numerator / xp.where(positive, denominator, 1), 0)
