import numpy as np
import pytest
import scipy.sparse

from bnn_jax.linalg.table import Table, column_bounds


@pytest.mark.parametrize("n_rows", [1, 17, 256, 777])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, scipy.sparse.csr_array])
def test_bounds_and_scaled_rows_are_those_of_numpy(n_rows, form):
    rng = np.random.default_rng(n_rows)
    x = rng.normal([0, 0, 9, -9, 0], size=(n_rows, 5)) * (
        rng.random((n_rows, 5)) < [0, 0.3, 1, 1, 1]
    )
    x[-1, 4] = 50  # in the rows that are left over
    for used in (np.ones(n_rows, bool), np.arange(n_rows) % 3 == 0):
        np.testing.assert_array_equal(
            column_bounds(form(x), used), [x[used].min(0), x[used].max(0)]
        )
    table = Table.by_range(form(x))
    rows = scipy.sparse.csr_array(table.read()).toarray()
    np.testing.assert_allclose(np.ptp(rows, axis=0), np.ptp(x, axis=0) > 0)


def test_repeated_sparse_entries_add_up_and_are_left_as_they_were():
    x = scipy.sparse.csr_array(([1.0, 2.0, 5.0], [0, 0, 1], [0, 2, 3]), (2, 2))
    np.testing.assert_array_equal(column_bounds(x), [[0, 0], [3, 5]])
    assert x.nnz == 3
