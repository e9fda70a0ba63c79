import numpy as np
import pytest
import scipy.sparse
import scipy.spatial.distance
import scipy.stats

from bnn_jax import CCA, CDMCA
from bnn_jax.cdmca import priors, ranking
from tests.cdmca import poster


def test_the_rules_are_their_formulas():
    rng = np.random.default_rng(0)
    u, v, rho, prior = (
        rng.normal(size=(1, 2)),
        rng.normal(size=(5, 2)),
        np.array([0.9, 0.4]),
        rng.random(5),
    )

    def scores(name):
        queries, candidates = ranking.RULES[name](u, v, rho, prior)
        return candidates @ queries[0]

    conditional = scipy.stats.norm.logpdf(v, rho * u, np.sqrt(1 - rho**2))
    ratio = (conditional - scipy.stats.norm.logpdf(v)).sum(1)
    np.testing.assert_allclose(scores("gaussian"), np.log(prior) + ratio)
    np.testing.assert_allclose(scores("expansion"), prior * (1 + (rho * u * v).sum(1)))
    for name, weights in [("cosine", rho), ("sharp_cosine", np.sqrt(rho / (1 - rho**2)))]:
        distances = scipy.spatial.distance.cdist(u * weights, v * weights, "cosine")
        np.testing.assert_allclose(scores(name), 1 - distances[0])


def test_match_finds_partners_among_new_rows():
    x, y = poster.related_views([700, 700], [8, 6], noise=0.1)
    model = CCA(3).fit([x[:500], y[:500]])
    assert model.ranking_rules_[1]["new"] == "gaussian"  # the best rule there is for such data
    indices, scores = model.match(x[500:], y[500:], k=3)
    assert np.mean(indices[:, 0] == np.arange(200)) > 0.9 and (np.diff(scores) <= 0).all()
    assert np.mean(model.match(y[500:], x[500:], 1, (1, 0))[0][:, 0] == np.arange(200)) > 0.9
    assert model.match(x[:2], y[:4], k=10)[0].shape == (2, 4)


def test_fitted_tags_bring_their_popularity_in_any_order_or_storage():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 6))
    chance = np.geomspace(0.3, 0.002, 40) * np.exp(0.3 * x @ rng.normal(size=(6, 40)))
    tags, names = rng.random(chance.shape) < chance, np.eye(40)
    model = CDMCA(4).fit([x[:1000], names], tags[:1000])
    best = model.match(x[1000:], names, k=1)[0][:, 0]
    flat = model.match(x[1000:], names * 1.001, k=1)[0][:, 0]
    hits = [tags[np.arange(1000, 1500), chosen].mean() for chosen in (best, flat)]
    assert hits[0] > hits[1] + 0.1 and hits[0] > tags[1000:].mean(0).max()
    backwards = scipy.sparse.csr_array(names[::-1].astype(np.int8))
    np.testing.assert_array_equal(39 - model.match(x[1000:], backwards, k=1)[0][:, 0], best)


def test_priors_recognise_rows_and_give_new_ones_the_mean():
    rows = np.array([[0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
    fitted = priors.fitted_priors(rows, np.array([1.0, 2.0, 3.0]))
    prior, known = priors.look_up(fitted, np.array([[1.0, 1.0], [-0.0, 1.0], [2.0, 0.0]]))
    assert list(prior) == [1.5, 0.5, 1.0] and list(known) == [True, True, False]


@pytest.mark.parametrize(("rows", "columns", "shrinkage"), [(60, 200, 0.1), (500, 50, "auto")])
def test_components_that_fit_only_noise_do_not_spoil_match(rows, columns, shrinkage):
    views = poster.related_views([rows + 300] * 2, [columns] * 2, noise=2, latent=5)
    train, test = [x[:rows] for x in views], [x[rows:] for x in views]
    real, padded = (
        np.mean(CCA(k, shrinkage).fit(train).match(*test, k=1)[0][:, 0] == np.arange(300))
        for k in (5, 25)
    )
    assert padded > 0.9 * real > 0.2
