"""A trained tower's outputs."""

import functools
import math
from typing import Any

import flax.linen as nn
import jax
import numpy as np
import numpy.typing as npt

# Input values per call: small enough that a CPU keeps the activations in cache.
_CPU_BATCH_VALUES = 2**15
_ACCELERATOR_BATCH_VALUES = 2**21


def embed(tower: nn.Module, variables: dict[str, Any], x: npt.ArrayLike) -> np.ndarray:
    """The outputs for the rows of `x`, (rows, n). A row's output does not depend on the others."""
    x = np.asarray(x, np.float32)
    on_cpu = jax.default_backend() == "cpu"
    values = _CPU_BATCH_VALUES if on_cpu else _ACCELERATOR_BATCH_VALUES
    size = 2 ** max(4, int(math.log2(values / math.prod(x.shape[1:]))))
    variables = jax.device_put(variables)
    # Every call has the same shape, so a new row count costs no compilation.
    outputs = [
        _apply(tower, variables, _padded(x[start : start + size], size))
        for start in range(0, max(len(x), 1), size)
    ]
    return np.concatenate(outputs)[: len(x)]


@functools.partial(jax.jit, static_argnames="tower")
def _apply(tower: nn.Module, variables: dict[str, Any], x: jax.Array) -> Any:
    return tower.apply(variables, x, train=False)


def _padded(rows: np.ndarray, size: int) -> np.ndarray:
    return np.pad(rows, [(0, size - len(rows))] + [(0, 0)] * (rows.ndim - 1))
