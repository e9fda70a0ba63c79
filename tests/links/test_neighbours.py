import numpy as np
import pytest
import scipy.sparse
import scipy.spatial

from bnn_jax.links import neighbours
from tests.cdmca import poster


@pytest.mark.parametrize(("columns", "storage"), [(16, np.asarray), (150, scipy.sparse.csr_array)])
def test_approximate_search_finds_most_true_neighbours(columns, storage, monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_SEARCH_ROWS", 100)
    [points] = poster.related_views([3000], [columns], noise=0.3, latent=5)
    found = neighbours.nearest_neighbours(storage(points), 5)[1][:200]
    true = scipy.spatial.KDTree(points).query(points[:200], 6)[1][:, 1:]
    assert np.mean([np.isin(a, b).mean() for a, b in zip(found, true, strict=True)]) > 0.9


def test_identical_rows_and_more_neighbours_than_rows():
    kernel = neighbours.neighbour_kernel(np.ones((4, 2)), 10)
    np.testing.assert_array_equal(kernel.to_matrix().toarray(), np.ones((4, 4)))


@pytest.mark.parametrize("unit", [1e-48, 1e40])
@pytest.mark.parametrize("storage", [np.asarray, scipy.sparse.csr_array])
def test_units_outside_float32_give_the_same_kernel(unit, storage):
    [points] = poster.related_views([31], [5])
    scaled, plain = (neighbours.neighbour_kernel(storage(points * u), 3) for u in (unit, 1))
    np.testing.assert_allclose(scaled.to_matrix().toarray(), plain.to_matrix().toarray(), 1e-4)
