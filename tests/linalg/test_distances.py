import numpy as np
from scipy.spatial.distance import cdist

from bnn_jax.linalg.distances import all_mean_squared_differences, safe_sqrt


def test_all_distances_equal_scipy_even_far_from_the_origin():
    rng = np.random.default_rng(0)
    a, b = (1000 + rng.random((rows, 5), np.float32) for rows in (7, 11))
    np.testing.assert_allclose(
        all_mean_squared_differences(a, b), cdist(a, b, "sqeuclidean") / 5, atol=1e-6
    )


def test_the_safe_root_does_not_hide_nan():
    np.testing.assert_array_equal(safe_sqrt(np.float32([0, 4, np.nan])), [0, 2, np.nan])
