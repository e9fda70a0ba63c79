import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from bnn_jax import CCA, CDMCA, AlignedViews, split_rows
from tests.cdmca import poster

X, Y, Z = poster.related_views([83, 83, 83], [5, 4, 3])


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, bnn_jax; assert not {'jax', 'numpy', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_they_are_scikit_learn_estimators():
    model = clone(CDMCA(3, [0.1, 0.2], 4, scale="std")).set_params(seed=1)
    assert model.get_params()["shrinkage"] == [0.1, 0.2]
    for call in (
        lambda: model.transform([X, Y]),
        lambda: model.match(X, Y),
        lambda: model.predict(X),
    ):
        with pytest.raises(NotFittedError):
            call()
    copy = pickle.loads(pickle.dumps(model.fit([X, Y])))
    np.testing.assert_array_equal(copy.transform(X, view=0), model.transform(X, view=0))


def test_rows_without_links_are_embedded():
    w = np.eye(83)
    w[60:] = 0
    expected = CCA().fit([X[:60], Y[:60]]).transform([X, Y])
    poster.assert_same_space(CDMCA(locality=None).fit_transform([X, Y], w), expected)


@pytest.mark.parametrize("columns", [5, 120])
def test_loadings_are_correlations_with_names(columns):
    x = poster.related_views([83], [columns])[0]
    frame = pd.DataFrame(x, columns=[f"gene {i}" for i in range(columns)])
    model = CCA().fit([frame, Y])
    expected = np.corrcoef(x.T, model.transform(x, view=0).T)[:columns, columns:]
    pd.testing.assert_frame_equal(
        pd.DataFrame(*model.loadings(0)), pd.DataFrame(expected, frame.columns)
    )
    assert model.loadings(0).top(1, 1)[0][0] == f"gene {np.abs(expected[:, 1]).argmax()}"


@pytest.mark.parametrize("columns", [4, 120])
def test_predict_is_least_squares_along_the_links(columns):
    y = np.c_[100 + 7 * poster.related_views([61], [columns])[0], np.full(61, 3.0)]
    w = poster.random_links(83, 61)
    model = CDMCA(2, 0.1, 3).fit([X, y, Z], {(0, 1): w, (0, 2): None})
    (i, j), design = np.nonzero(w), np.c_[model.transform(X, view=0), np.ones(83)]
    root = np.sqrt(w[i, j])[:, None]
    expected = design @ scipy.linalg.lstsq(root * design[i], root * y[j])[0]
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-7)


def test_predict_between_views_that_share_no_links():
    model = CDMCA(3, locality=None).fit([X, Y, Z], {(0, 1): None, (1, 2): None})
    assert np.mean((model.predict(X, 0, 2) - Z) ** 2) < 0.5 * Z.var(0).mean()


def test_a_component_that_is_constant_on_new_rows_counts_zero():
    rare = np.eye(83)[:, :1]
    views = [np.c_[X, rare], np.c_[Y, rare]]
    correlations = CCA().fit(views).correlations([view[1:] for view in views])
    assert correlations[0] == 0 and correlations[1] > 0.8


def test_scikit_learn_searches_split_rows_of_aligned_views():
    search = GridSearchCV(CCA(), {"shrinkage": [0, 0.5]}, cv=2, error_score="raise")
    search.fit(AlignedViews([X, Y]))
    expected = CCA(2, 0).fit([X[42:], Y[42:]]).score([X[:42], Y[:42]])
    assert search.cv_results_["split0_test_score"][0] == pytest.approx(expected)
    with pytest.raises(ValueError, match="AlignedViews"):
        search.fit([X, Y])


def test_split_rows_carries_links_and_respects_groups():
    w, groups = poster.random_links(83, 83), np.arange(83) // 4
    folds = list(split_rows([X, Y], w, groups))
    assert sorted(np.concatenate([test.rows[0] for _, test in folds])) == list(range(83))
    for train, test in folds:
        assert not set(groups[np.concatenate(train.rows)]) & set(groups[np.concatenate(test.rows)])
        model = CDMCA(locality=None).fit(train.views, train.links)
        expected = poster.link_correlations(
            model.transform(test.views), {(0, 1): w[np.ix_(*test.rows)]}
        )
        np.testing.assert_allclose(model.correlations(test.views, test.links), expected)
