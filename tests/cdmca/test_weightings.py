import itertools

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.spatial.distance

from bnn_jax import CCA, CDMCA, with_relations
from tests.cdmca import poster

X, Y, Z = poster.related_views([37, 37, 37], [5, 4, 3])
SHORT = Y[:29]
EYE, W, WITHIN = np.eye(37), poster.random_links(37, 29), poster.random_links(37, 37, 1)
TO_Z = poster.random_links(29, 37, 2)
T = 12.0
SX, SY, SZ, SS = (poster.kernel(view, T) for view in (X, Y, Z, SHORT))
GRAPH = {(0, 0): WITHIN, (0, 1): W, (1, 2): TO_Z}

# weighting: (views, given links, the poster's weights, constraint)
METHODS = {
    "cca": ([X, Y], None, {(0, 1): EYE}, "degree"),
    "mcca": ([X, Y, Z], None, dict.fromkeys(itertools.combinations(range(3), 2), EYE), "degree"),
    "pls": ([X, Y], None, {(0, 1): EYE}, "identity"),
    "blm": ([X, Y], None, {(0, 0): EYE, (0, 1): EYE, (1, 1): EYE}, "identity"),
    "pca": ([X], None, {(0, 0): EYE}, "identity"),
    "gfge": ([X], WITHIN, {(0, 0): WITHIN}, "degree"),
    "lpp": ([X], None, {(0, 0): SX}, "degree"),
    "cvge": ([X, SHORT], W, {(0, 1): W}, "degree"),
    "lpcca": ([X, Y], None, {(0, 1): SX * SY}, "degree"),
    "alpcca": ([X, Y], None, {(0, 1): EYE + SX + SY}, "degree"),
    "mvdm": ([X, Y], None, {(0, 1): SX @ SY}, "degree"),
    "cdmca": ([X, SHORT, Z], GRAPH, GRAPH, "degree"),
    "proposal": (
        [X, SHORT, Z],
        GRAPH,
        {(0, 0): SX @ WITHIN @ SX, (0, 1): SX @ W @ SS, (1, 2): SS @ TO_Z @ SZ},
        "degree",
    ),
}
LOCAL = {"lpp", "lpcca", "alpcca", "mvdm", "proposal"}


def fitted(weighting, views, links=None, shrinkage=0, locality="full", bandwidth=T):
    locality = locality if weighting in LOCAL else None
    options = {"weighting": weighting, "scale": None, "bandwidth": bandwidth}
    return CDMCA(3, shrinkage, locality, **options).fit(views, links)


@pytest.mark.parametrize("storage", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("shrinkage", [0, 0.3])
@pytest.mark.parametrize("weighting", METHODS)
def test_each_method_equals_the_posters_formula(weighting, shrinkage, storage):
    views, links, weights, constraint = METHODS[weighting]
    model = fitted(weighting, [storage(view) for view in views], links, shrinkage)
    values, expected = poster.cdmca(views, weights, 3, shrinkage, constraint)
    np.testing.assert_allclose(model.eigenvalues_, values, atol=1e-9)
    poster.assert_same_space(model.transform(views), expected)
    assert model.score(views, links) == pytest.approx(model.correlations_.sum())


@pytest.mark.parametrize("weighting", METHODS)
def test_each_method_runs_with_defaults(weighting):
    views, links, _, _ = METHODS[weighting]
    assert CDMCA(weighting=weighting).fit(views, links).correlations_[0] > 0.3


def neighbours(x, k):
    distances = scipy.spatial.distance.cdist(x, x, "sqeuclidean")
    picked = distances.argsort(1).argsort(1) <= k
    t = distances[picked].sum() / (k * len(x))
    return np.exp(-distances / t) * (picked | picked.T)


@pytest.mark.parametrize("weighting", ["proposal", "lpcca", "alpcca"])
def test_nearest_neighbour_locality_with_its_automatic_bandwidth(weighting):
    a, b = neighbours(X, 4), neighbours(Y, 4)
    v = {"proposal": a @ WITHIN @ b, "lpcca": a * b, "alpcca": EYE + a + b}[weighting]
    links = WITHIN if weighting == "proposal" else None
    model = fitted(weighting, [X, Y], links, locality=4, bandwidth="auto")
    poster.assert_same_space(model.transform([X, Y]), poster.cdmca([X, Y], {(0, 1): v}, 3)[1], 1e-4)


def test_full_locality_with_its_automatic_bandwidth():
    t = 0.3 * np.median(scipy.spatial.distance.pdist(X, "sqeuclidean"))
    expected = poster.cdmca([X], {(0, 0): poster.kernel(X, t)}, 3)[1]
    poster.assert_same_space(fitted("lpp", [X], bandwidth="auto").transform([X]), expected)


def test_textbook_pca_pls_and_blm():
    x, y = X - X.mean(0), Y - Y.mean(0)
    axes = scipy.linalg.svd(x)[2][:3].T
    poster.assert_same_space(fitted("pca", [X]).weights_, [axes])
    u, _, vt = scipy.linalg.svd(x.T @ y)
    poster.assert_same_space(fitted("pls", [X, Y]).weights_, [u[:, :3], vt[:3].T])
    joint = scipy.linalg.svd(np.c_[x, y])[2][:3].T
    poster.assert_same_space(fitted("blm", [X, Y]).weights_, [joint * np.sqrt(2)])


def test_lpp_minimises_the_laplacian_form():
    degrees = np.diag(SX.sum(1))
    x = X - np.average(X, 0, SX.sum(1))
    costs = scipy.linalg.eigh(x.T @ (degrees - SX) @ x, x.T @ degrees @ x)[0]
    np.testing.assert_allclose(1 - fitted("lpp", [X]).eigenvalues_, costs[:3])


def test_himfac_gives_each_relation_a_free_embedding():
    members = np.random.default_rng(0).integers(0, 29, (41, 3))
    views, links = with_relations([X, SHORT, Z], members)
    blocks = {(d, 3): np.eye(len(x))[members[:, d]].T for d, x in enumerate([X, SHORT, Z])}
    # One relation's column is left out, since a centred identity has one dimension too many.
    values, expected = poster.cdmca([X, SHORT, Z, np.eye(41)[:, 1:]], blocks, 3)
    model = fitted("himfac", views, links)
    np.testing.assert_allclose(model.eigenvalues_, values)
    poster.assert_same_space(model.transform(views), expected)


def test_the_reductions_that_the_poster_states():
    def same(a, b, views):
        poster.assert_same_space(a.transform(views), b.transform(views))

    same(fitted("cdmca", [X, Y], EYE), CCA(3, 0).fit([X, Y]), [X, Y])
    same(fitted("proposal", [X, Y], EYE), fitted("mvdm", [X, Y]), [X, Y])
    same(fitted("cdmca", [X], WITHIN), fitted("gfge", [X], WITHIN), [X])
    same(fitted("gfge", [X], SX), fitted("lpp", [X]), [X])
    narrow = fitted("proposal", [X, SHORT], W, bandwidth=1e-4)
    same(narrow, fitted("cdmca", [X, SHORT], W), [X, SHORT])


@pytest.mark.parametrize(
    ("options", "views", "links", "message"),
    [
        ({"weighting": "ica"}, [X, Y], None, "weighting is one of"),
        ({"weighting": "pca"}, [X, Y], None, "takes 1 view"),
        ({"weighting": "lpcca"}, [X, Y], WITHIN, "pairs row i with row i"),
        ({"weighting": "lpp", "locality": None}, [X], None, "built on locality"),
        ({"weighting": "pca", "locality": 3}, [X], None, "has no locality"),
        ({"weighting": "himfac"}, [X, Y, Z], None, "with_relations"),
        ({"shrinkage": 0}, [X], None, "nothing to maximise"),
    ],
)
def test_a_method_refuses_what_it_is_not_defined_for(options, views, links, message):
    with pytest.raises(ValueError, match=message):
        CDMCA(**options).fit(views, links)
