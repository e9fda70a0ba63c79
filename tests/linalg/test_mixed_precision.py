import numpy as np
import pytest
import scipy.linalg

from bnn_jax import CCA
from bnn_jax.linalg import mixed_precision
from tests.cdmca import poster


@pytest.fixture(autouse=True)
def for_small_tables_too(monkeypatch):
    monkeypatch.setattr(mixed_precision, "_MIN_MULTIPLICATIONS", 0)


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1, 100), (1e25, 0)])
def test_faint_directions_come_out_as_in_float64(unit, offset):
    x, y = poster.related_views([9001, 9001], [20, 20], noise=3)
    faint = np.random.default_rng(1).normal(size=9001)
    x[:, 1], y[:, 0] = x[:, 0] + 1e-3 * faint, faint
    x, y = np.float32(x * unit + offset), np.float32(y)
    angles = scipy.linalg.subspace_angles(*(v - v.mean(0) for v in map(np.float64, (x, y))))
    np.testing.assert_allclose(CCA(20, 0).fit([x, y]).eigenvalues_, np.cos(angles)[::-1], atol=1e-6)


def test_null_directions_are_repaired_without_a_second_whole_pass(monkeypatch):
    x, y = map(np.float32, poster.related_views([9001, 9001], [20, 25], noise=3))
    x = np.c_[x, 0.3 * np.eye(3, dtype=np.float32)[np.arange(9001) % 3], x[:, :1]]
    expected = CCA(22, 0).fit([np.float64(x), np.float64(y)]).eigenvalues_
    widths, exact = [], mixed_precision.sums_and_products
    monkeypatch.setattr(
        mixed_precision, "sums_and_products", lambda t: widths.append(t[0].shape[1]) or exact(t)
    )
    np.testing.assert_allclose(CCA(22, 0).fit([x, y]).eigenvalues_, expected, atol=1e-5)
    assert widths == [5]
    with pytest.raises(ValueError, match="at most 22"):
        CCA(23, 0).fit([x, y])
