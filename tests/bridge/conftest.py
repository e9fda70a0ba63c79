import jax
import numpy as np
import pytest

from bnn_jax.bridge.problem import make_problem
from bnn_jax.bridge.towers import ConvTower


@pytest.fixture(autouse=True)
def exact_products():
    """Accelerators round float32 products by default, more than these tests allow."""
    with jax.default_matmul_precision("highest"):
        yield


@pytest.fixture(scope="session")
def towers():
    return (ConvTower(6, (3, 3)),) * 2


@pytest.fixture(scope="session")
def problem():
    """67 pairs of small images that share two hidden factors."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(67, 2))
    views = [factors @ rng.normal(size=(2, 30)) + 0.1 * rng.normal(size=(67, 30)) for _ in range(2)]
    return make_problem([view.reshape(67, 6, 5, 1) for view in views])


@pytest.fixture(scope="session")
def assert_states_close():
    def check(got, expected, atol):
        for a, b in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
            np.testing.assert_allclose(a, b, rtol=0, atol=atol)

    return check
