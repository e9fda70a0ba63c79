from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

from bnn_jax import CCA, CDMCA, same_label
from tests.cdmca import poster


def blas_threads():
    return [p["num_threads"] for p in threadpoolctl.threadpool_info() if p["user_api"] == "blas"]


def test_threads_change_no_result_and_are_handed_back():
    views = poster.related_views([2100, 2100], [30, 5])
    links = same_label(*[np.digitize(view[:, 0], [-1, 0, 1]) for view in views])
    with threadpoolctl.threadpool_limits(1):
        expected = CDMCA(locality=None).fit(views, links).weights_[0]
    with threadpoolctl.threadpool_limits(2):
        before = blas_threads()
        np.testing.assert_array_equal(CDMCA(locality=None).fit(views, links).weights_[0], expected)
        with ThreadPoolExecutor(3) as callers:
            for model in callers.map(lambda _: CDMCA(locality=None).fit(views, links), range(4)):
                np.testing.assert_allclose(model.weights_[0], expected, atol=1e-10)
        with pytest.raises(ValueError, match="at most 5"):
            CCA(6).fit(views)
        assert blas_threads() == before
