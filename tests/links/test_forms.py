import jax
import numpy as np
import pytest
import scipy.sparse

from bnn_jax.links import Dense, Paired, Sparse, same_label
from bnn_jax.links.composite import Smoothed, Sum
from bnn_jax.links.draws import draw_by_weight
from bnn_jax.links.heat import heat_kernel
from tests.cdmca import poster

W = poster.random_links(7, 5) * (np.arange(7) != 2)[:, None]
LEFT, RIGHT = np.array(list("abcabda")), np.array(list("bbace"))
A, B = poster.related_views([7, 5], [2, 3])
SA, SB = poster.kernel(A, 9), poster.kernel(B, 9)
LINKS = {
    "paired": (Paired(7), np.eye(7)),
    "labels": (same_label(LEFT, RIGHT), 1.0 * (LEFT[:, None] == RIGHT)),
    "sparse": (Sparse.from_matrix(W), W),
    "transposed sparse": (Sparse.from_matrix(W.T).transpose(), W),
    "dense": (Dense(W), W),
}
WEIGHTS = LINKS | {
    "heat": (heat_kernel(A, 9), SA),
    "smoothed": (Smoothed(heat_kernel(A, 9), Dense(W), heat_kernel(B, 9)), SA @ W @ SB),
    "sum": (Sum((Paired(7), heat_kernel(A, 9))), np.eye(7) + SA),
}


@pytest.mark.parametrize("form", WEIGHTS)
def test_each_form_acts_as_its_matrix_on_the_host_and_under_jit(form):
    weights, matrix = WEIGHTS[form]

    def act(w):
        return w.multiply(np.eye(w.shape[1])), w.transpose().multiply(np.eye(7)), w.degrees()

    for actual in (act(weights), jax.jit(act)(weights)):
        for value, expected in zip(actual, (matrix, matrix.T, matrix.sum(1)), strict=True):
            np.testing.assert_allclose(value, expected, atol=1e-4)
    rows, columns = np.array([4, 0, 3]), np.array([3, 4])
    np.testing.assert_allclose(
        weights.take(rows, columns).multiply(np.eye(2)), matrix[np.ix_(rows, columns)]
    )


@pytest.mark.parametrize("form", LINKS)
def test_links_are_looked_up_and_drawn_by_weight_under_jit(form):
    links, matrix = LINKS[form]

    @jax.jit
    def use(links, rows, columns):
        return links.linked(rows, columns), links.sample(jax.random.key(0), 20_000)

    linked, drawn = use(links, *np.indices(matrix.shape, sparse=True))
    np.testing.assert_array_equal(linked, matrix > 0)
    shares = scipy.sparse.coo_array((np.ones(20_000), drawn), matrix.shape).toarray() / 20_000
    np.testing.assert_allclose(shares, matrix / matrix.sum(), atol=0.01)
    assert not shares[matrix == 0].any()


def test_light_links_are_drawn_after_very_heavy_ones():
    weights = np.r_[np.full(1000, 2.0**15), np.ones(3_000_000)].astype(np.float32)
    drawn = np.asarray(draw_by_weight(jax.random.key(0), weights, 20_000))
    light = drawn[drawn >= 1000]
    assert len(light) / 20_000 == pytest.approx(3e6 / weights.sum(), rel=0.1)
    np.testing.assert_allclose(np.bincount(light % 4) / len(light), 0.25, atol=0.05)


@pytest.mark.parametrize(
    ("left", "message"),
    [
        ([1.0, np.nan], "row 1 .* no label"),
        (["a", None], "no label"),
        ([[1]], "one label"),
        ([7], "share no"),
    ],
)
def test_bad_labels(left, message):
    with pytest.raises(ValueError, match=message):
        same_label(left, [1, 2])


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_a_heat_kernel_of_several_tiles_is_the_whole_matrix(form):
    points, x = np.random.default_rng(0).random((2, 601, 3))
    matrix = np.exp(-np.sum((points[:, None] - points) ** 2, axis=2) / 0.2)
    kernel, left, right = heat_kernel(form(points), 0.2), np.arange(300), np.arange(50, 601)
    np.testing.assert_allclose(kernel.multiply(form(x)), matrix @ x)
    np.testing.assert_allclose(
        kernel.take(left, right).multiply(x[50:]), matrix[:300, 50:] @ x[50:]
    )
