import re

import jax
import numpy as np
import pytest

from bnn_jax.cdmca.solver import solve
from bnn_jax.linalg.lapack import eigh, thin_svd
from bnn_jax.linalg.total_correlation import total_correlation
from bnn_jax.links import Paired

X, Y = np.random.default_rng(0).normal(size=(2, 3, 20, 5)).astype(np.float32)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: solve([x, y], {(0, 1): Paired(20)}, 2),
        lambda x, y: solve([x, y, x], {(0, 1): Paired(20), (1, 2): Paired(20)}, 2),
        jax.grad(lambda x, y: total_correlation(x, y, 1e-4)),
    ],
)
def test_a_cpu_never_gets_a_batch_of_solves_which_could_hang_it(function):
    exported = jax.export.export(jax.jit(jax.vmap(function)), platforms=["cpu"])(X, Y)
    batch_axes = re.findall(r'@lapack_.*num_batch_dims = "(\d+)"', exported.mlir_module())
    assert set(batch_axes) == {"0"}


def test_batched_values_and_gradients_are_those_of_numpy():
    squares = X.swapaxes(1, 2) @ X
    np.testing.assert_allclose(jax.vmap(eigh)(squares)[0], np.linalg.eigvalsh(squares), rtol=1e-4)
    left, _, right = np.linalg.svd(X, full_matrices=False)
    gradients = jax.vmap(jax.grad(lambda x: thin_svd(x)[1].sum()))(X)
    np.testing.assert_allclose(gradients, left @ right, atol=1e-5)
