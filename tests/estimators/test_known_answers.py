"""Small inputs that other CCA tools get wrong."""

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
from sklearn.datasets import load_breast_cancer

from bnn_jax import CCA, CDMCA
from tests.cdmca import poster

H = scipy.linalg.hadamard(8)[:, 1:].astype(float)
X = H[:, :2]
Y = X * [0.8, 0.6] + H[:, 2:4] * [0.6, 0.8]

both = pytest.mark.parametrize("estimator", [CCA, CDMCA])


@both
@pytest.mark.parametrize("options", [{}, {"shrinkage": 0}, {"shrinkage": 0, "scale": None}])
@pytest.mark.parametrize(
    "views",
    [[X, Y], [X, Y[:, ::-1]], [X * [1, 1e4], Y], [X * [1e-9, 1e9], Y], [np.float32(X + 1e5), Y]],
)
def test_the_correlations_whatever_the_order_units_or_offsets(estimator, options, views):
    np.testing.assert_allclose(estimator(**options).fit(views).correlations_, [0.8, 0.6])


def test_one_column_each_gives_r():
    assert CCA(1, 0).fit([X[:, 0], Y[:, :1]]).correlations_ == pytest.approx([0.8])


def test_predict_is_a_regression():
    np.testing.assert_allclose(CCA(2, 0).fit([X, Y]).predict(X), X * [0.8, 0.6])


def test_score_is_the_signed_sum():
    model = CCA(2, 0).fit([X, Y])
    assert model.score([X, Y]) == pytest.approx(1.4)
    assert model.score([X, Y * [1, -1]]) == pytest.approx(0.2)


@pytest.mark.parametrize("x", [X, np.c_[X, X.sum(1), np.ones(8)]])
def test_more_components_than_the_rank_names_the_bound(x):
    with pytest.raises(ValueError, match="rank of view 0 allows: at most 2"):
        CCA(3, 0).fit([x, H[:, :5]])


@pytest.mark.parametrize("views", [[X, Y], poster.related_views([30, 30], [9, 40])])
def test_signs_survive_refitting_and_shuffling(views):
    order, first = np.random.default_rng(0).permutation(len(views[0])), CCA().fit(views)
    np.testing.assert_array_equal(CCA().fit(views).weights_[0], first.weights_[0])
    shuffled = CCA().fit([view[order] for view in views])
    np.testing.assert_allclose(shuffled.weights_[0], first.weights_[0], atol=1e-9)


@both
def test_life_cycle_savings_as_r_gives_it(estimator, data_dir):
    table = pd.read_csv(data_dir / "lifecyclesavings/LifeCycleSavings.csv", index_col="country")
    model = estimator().fit([table[["pop15", "pop75"]], table[["sr", "dpi", "ddpi"]]])
    np.testing.assert_allclose(model.correlations_, [0.8247966, 0.3652762], atol=1e-7)
    r_weights = np.array([[0.009110856, 0.03622206], [0.048647514, 0.26031158]])
    np.testing.assert_allclose(np.abs(model.weights_[0]) / np.sqrt(50), r_weights, rtol=1e-6)


@both
def test_breast_cancer_unscaled(estimator):
    data = load_breast_cancer().data
    correlations = estimator(5).fit([data[:, :15], data[:, 15:]]).correlations_
    np.testing.assert_allclose(correlations, [0.994, 0.968, 0.959, 0.915, 0.909], atol=5e-4)


def test_nutrimouse_is_not_overfitted(data_dir):
    views = [pd.read_csv(data_dir / f"nutrimouse/{name}.csv") for name in ("gene", "lipid")]
    assert CCA(3).fit(views).correlations_.max() < 0.995
    assert CCA(3).cross_validate(views)[0] >= 0.88
    assert CCA(3, shrinkage=0).cross_validate(views)[0] < 0.7


def test_independent_noise_shows_nothing():
    rng = np.random.default_rng(0)
    samples = [[rng.normal(size=(21, 15)), rng.normal(size=(21, 6))] for _ in range(10)]
    assert (CCA().permutation_test(samples[0]) > 0.05).all()
    assert abs(np.mean([CCA().cross_validate(views)[0] for views in samples])) < 0.15


@pytest.mark.parametrize("ids", [list("abcdefgh"), range(8)])
def test_tables_are_joined_by_id(ids):
    x, y = pd.DataFrame(X, ids), pd.DataFrame(Y, ids).sample(frac=1, random_state=0)
    model = CCA().fit([x, y])
    np.testing.assert_allclose(model.correlations_, [0.8, 0.6])
    assert model.score([x, y]) == pytest.approx(1.4)


@both
def test_unequal_lengths_are_not_truncated(estimator):
    with pytest.raises(ValueError, match="View 0 has 8 rows and view 1 has 7"):
        estimator().fit([X, Y[:7]])


@pytest.mark.parametrize("cell", [np.nan, np.inf])
def test_a_non_finite_cell_is_located(cell):
    y = Y.copy()
    y[5, 1] = cell
    for call in (CCA().fit, CCA().fit([X, Y]).transform):
        with pytest.raises(ValueError, match=r"View 1 holds .* at row 5, column 1"):
            call([X, y])
