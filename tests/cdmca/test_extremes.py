"""Up to each limit the result is the usual one, and past it the cause is named."""

import numpy as np
import pytest

from bnn_jax import CCA, CDMCA
from tests.cdmca import poster

X, Y = (np.asarray(view, float) for view in poster.related_views([61, 61], [5, 3]))
LINKS = np.eye(61) + np.eye(61, k=1)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("exponent", "options"),
    [(298, {}), (98, {}), (48, {"scale": None, "weighting": "pls"}), (48, {"scale": None})],
)
def test_units_and_weights_at_their_limits(sign, exponent, options):
    def outcome(unit, weight):
        views, model = [X * unit, Y * unit], CDMCA(locality=3, **options)
        return [*model.fit(views, LINKS * weight).correlations_, *model.match(*views, 1)[0][:, 0]]

    extreme = outcome(10.0 ** (sign * exponent), 10.0 ** (sign * 29))
    np.testing.assert_allclose(extreme, outcome(1, 1), 1e-5)


@pytest.mark.parametrize(
    ("largest", "scale"), [(1e-312, "range"), (1.7e308, "std"), (1e-90, None), (1e90, None)]
)
def test_a_range_past_the_limit_is_named(largest, scale):
    with pytest.raises(ValueError, match="View 1, column 3, has a range outside"):
        CCA(scale=scale).fit([X, np.c_[Y, np.linspace(-1, 1, 61) * largest]])


@pytest.mark.parametrize("weight", [1e-320, 1e-31, 1e31, 1e307])
@pytest.mark.parametrize("links", [LINKS, LINKS / 2 + 0.1])
def test_weights_past_the_limit_are_named(links, weight):
    with pytest.raises(ValueError, match="view 0 and view 1 have a largest weight of"):
        CDMCA().fit([X, Y], links * weight)


@pytest.mark.parametrize(
    ("value", "call"),
    [
        (1e307, lambda model, x: model.transform(x, view=0)),
        (1e307, lambda model, x: model.predict(x)),
        (1e160, lambda model, x: model.score([x, Y])),
        (1e307, lambda model, x: model.match(x, Y)),
        (1e20, lambda model, x: model.match(x, Y)),
        (1e20, lambda model, x: model.match(Y, x, views=(1, 0))),
    ],
)
def test_a_row_too_far_to_place_is_refused(value, call):
    with pytest.raises(ValueError, match="View 0 has a row too far"):
        call(CCA().fit([X, Y]), np.vstack([X[1:], np.full(5, value)]))


@pytest.mark.parametrize(("holdout", "links"), [("rows", None), ("links", np.eye(11))])
def test_folds_beyond_the_rows_cost_nothing(holdout, links):
    def held_out(n_folds):
        model = CDMCA(1, 0.1, None, n_folds=n_folds, holdout=holdout)
        return model.cross_validate([X[:11], Y[:11]], links)

    np.testing.assert_array_equal(held_out(10**9), held_out(11))
