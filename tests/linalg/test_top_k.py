import numpy as np
import pytest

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
