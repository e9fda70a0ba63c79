import numpy as np
import pytest
import scipy.linalg
import scipy.special

from bnn_jax.metrics.correlation import held_out_correlations, per_dimension_correlations


def scipy_held_out(train_0, train_1, test_0, test_1):
    train = [np.float64(x) - np.float64(x).mean(0) for x in (train_0, train_1)]
    (q0, r0), (q1, r1) = (scipy.linalg.qr(x, mode="economic") for x in train)
    u, _, vt = scipy.linalg.svd(q0.T @ q1, full_matrices=False)
    a, b = test_0 @ scipy.linalg.solve(r0, u), test_1 @ scipy.linalg.solve(r1, vt.T)
    return np.array([np.corrcoef(x, y)[0, 1] for x, y in zip(a.T, b.T, strict=True)])


def sigmoid_outputs(decay, rows=3001, width=11):
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(rows, width))
    views = []
    for _ in range(2):
        signal = shared + np.linspace(0.2, 2, width) * rng.normal(size=shared.shape)
        mixing = np.geomspace(1, decay, width)[:, None] * rng.normal(size=(width, width))
        views.append(scipy.special.expit(1e-2 * signal @ mixing).astype(np.float32))
    return views[0][:2000], views[1][:2000], views[0][2000:], views[1][2000:]


@pytest.mark.parametrize("decay", [1, 1e-3])
def test_agrees_with_scipy_even_when_ill_conditioned(decay):
    parts = sigmoid_outputs(decay)
    np.testing.assert_allclose(held_out_correlations(*parts), scipy_held_out(*parts), atol=1e-4)


def test_copied_and_constant_columns_add_nothing():
    parts = sigmoid_outputs(1, width=3)
    padded = [np.c_[x, x[:, :1], np.full(len(x), 0.1, np.float32)] for x in parts]
    expected = [*scipy_held_out(*parts), 0, 0]
    np.testing.assert_allclose(held_out_correlations(*padded), expected, atol=1e-8)


def test_collapsed_embedding_scores_zero():
    train_0, train_1, test_0, test_1 = sigmoid_outputs(1)
    assert not held_out_correlations(0 * train_0 + 0.3, train_1, test_0, test_1).any()


def test_correlations_keep_their_sign():
    train_0, train_1, test_0, test_1 = sigmoid_outputs(1)
    assert (held_out_correlations(train_0, train_1, test_0, -test_1) < 0).all()


def test_per_dimension_is_pearson_and_zero_for_a_constant():
    a, b, _, _ = sigmoid_outputs(1, width=3)
    a[:, 2] = 0.1
    expected = [np.corrcoef(a[:, k], b[:, k])[0, 1] for k in range(2)]
    np.testing.assert_allclose(per_dimension_correlations(a, b), [*expected, 0], atol=1e-12)


def test_non_finite_embeddings_are_refused():
    with pytest.raises(ValueError, match="NaN"):
        per_dimension_correlations([[1.0], [np.nan]], [[1.0], [2.0]])
