import numpy as np
import pytest

from bnn_jax import CCA
from bnn_jax.linalg import top_k


@pytest.mark.parametrize("k", [1, 7, 500])
def test_equals_a_full_sort_across_blocks(k, monkeypatch):
    monkeypatch.setattr(top_k, "_CANDIDATE_BLOCK", 50)
    rng = np.random.default_rng(0)
    queries, candidates = rng.normal(size=(13, 3)), rng.normal(size=(203, 3))
    indices, values = top_k.top_inner_products(queries, candidates, k)
    products = queries @ candidates.T
    np.testing.assert_array_equal(indices, np.argsort(-products)[:, :k])
    np.testing.assert_allclose(values, -np.sort(-products)[:, :k])


@pytest.mark.parametrize("n_values", [1, 3, 40])
def test_the_first_candidate_wins_a_tie(n_values, monkeypatch):
    monkeypatch.setattr(top_k, "_CANDIDATE_BLOCK", 700)
    candidates = np.random.default_rng(0).integers(n_values, size=(1511, 1)).astype(float)
    queries = np.array([[1.0], [-1.0], [0.0]])
    expected = np.argsort(-queries @ candidates.T, kind="stable")[:, :9]
    np.testing.assert_array_equal(top_k.top_inner_products(queries, candidates, 9)[0], expected)


def awkward_tables(seed, n_queries, n_candidates):
    """Whole numbers, so that every product is exact, and many differ by less than float32 sees."""
    rng = np.random.default_rng(seed)
    width, spread = rng.integers(1, 9), rng.choice([2, 30, 1000])
    queries, candidates = (
        rng.integers(-spread, spread, (n, width)).astype(float) for n in (n_queries, n_candidates)
    )
    candidates[:, 0] += rng.choice([0, 2**20, 2**27, -(2**27)])
    queries[3] = 0
    units = 2.0 ** rng.choice([-300, 0, 300], width)
    return queries / units, candidates * units


@pytest.mark.parametrize("seed", range(30))
def test_screening_in_float32_loses_no_winner(seed):
    queries, candidates = awkward_tables(seed, 37 + seed, 211 + 31 * seed)
    products, k = queries @ candidates.T, 1 + seed % 11
    indices, values = top_k.top_inner_products(queries, candidates, k)
    np.testing.assert_array_equal(indices, np.argsort(-products, kind="stable")[:, :k])
    np.testing.assert_array_equal(values, -np.sort(-products)[:, :k])


def test_too_many_matches_are_refused(monkeypatch):
    x, y = np.random.default_rng(0).normal(size=(2, 40, 3))
    model = CCA(1).fit([x, y])
    monkeypatch.setattr(top_k, "MAX_MATCHES", 200)
    assert model.match(x, y[:5], k=10**9)[0].shape == (40, 5)
    with pytest.raises(ValueError, match="40 queries with 6 matches each are past the limit"):
        model.match(x, y, k=6)
