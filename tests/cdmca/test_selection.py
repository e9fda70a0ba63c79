import jax
import numpy as np
import pytest
import scipy.sparse

from bnn_jax import CCA, CDMCA, same_label, split_rows
from bnn_jax.cdmca import problem, selection, trials
from bnn_jax.data.linked_clusters import ClusterSetting, linked_clusters
from tests.cdmca import poster


def noise(*shapes, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=shape) for shape in shapes]


def test_only_views_short_of_ten_rows_per_column_are_shrunk():
    model = CCA().fit(poster.related_views([100, 100], [10, 11]))
    assert model.shrinkage_[0] == 0 < model.shrinkage_[1]


def test_automatic_shrinkage_is_near_the_best_on_new_rows():
    views = poster.related_views([1060, 1060], [50, 40], noise=5)
    train, test = [x[:60] for x in views], [x[60:] for x in views]
    fixed = [CCA(3, s).fit(train).score(test) for s in (0, 0.01, 0.1, 0.5, 0.9, 1)]
    assert CCA(3).fit(train).score(test) > 0.95 * max(fixed) > 2 * fixed[0]


def test_the_search_makes_one_decomposition_per_fold(monkeypatch):
    calls = []
    monkeypatch.setattr(
        trials, "decompose_moments", lambda *a: calls.append(1) or problem.decompose_moments(*a)
    )
    model = CCA().fit(poster.related_views([60, 60], [20, 20]))
    assert len(model.search_) >= 3 and len(calls) == 5


def test_fitting_compiles_nothing(compilations):
    CDMCA().fit(poster.related_views([43, 43], [7, 11]), same_label(*[np.arange(43) % 3] * 2))
    assert not compilations
    jax.jit(lambda x: x + 43)(1)
    assert compilations


@pytest.mark.parametrize("rows", [35, 300])
def test_defaults_ignore_units_offsets_and_row_order(rows):
    x, y = poster.related_views([rows, rows], [12, 9], noise=3)
    w, order = (
        poster.random_links(rows, rows, density=2 / rows),
        np.random.default_rng(0).permutation(rows),
    )
    changed = x * np.geomspace(1e-6, 1e6, 12) + np.geomspace(1e-3, 1e9, 12)
    model = CDMCA().fit([x, y], w)
    other = CDMCA().fit([changed[order], y], w[order])
    assert [s["held_out"] for s in other.search_] == pytest.approx(
        [s["held_out"] for s in model.search_], abs=1e-4
    )
    np.testing.assert_allclose(
        other.transform(changed, view=0), model.transform(x, view=0), atol=1e-6
    )


def test_locality_is_chosen_where_links_are_scarce_and_clusters_are_clear():
    setting = ClusterSetting(columns=20, rows_per_cluster=50, noise=1.5, link_rate=0.01)
    views, links, _ = linked_clusters(np.random.default_rng(0), setting, 1)
    assert CDMCA(4, shrinkage=0).fit([x[0] for x in views], links[0]).locality_ is not None


def test_locality_is_declined_where_it_blurs_the_links():
    x, y = noise((400, 12), (400, 12))
    y[:, 0] = x[:, 0] + 0.3 * y[:, 0]
    model = CDMCA(1).fit([x, y])
    assert model.locality_ is None and {s["locality"] for s in model.search_} == {None, 3, 10}


def test_large_views_decide_on_a_sample(monkeypatch):
    sizes, kernel = [], problem.view_kernel
    monkeypatch.setattr(selection, "LOCALITY_SAMPLE_ROWS", 200)
    monkeypatch.setattr(
        problem, "view_kernel", lambda t, *a: sizes.append(t.shape[0]) or kernel(t, *a)
    )
    CDMCA().fit(poster.related_views([5000, 5000], [4, 4]), scipy.sparse.eye_array(5000))
    assert 0 < max(sizes[:20]) <= 200


@pytest.mark.parametrize("form", ["matrix", "labels", "groups"])
def test_one_row_with_many_links_does_not_leak(form):
    held_out = []
    for seed in range(4):
        x, y = noise((40, 30), (40, 30), seed=seed)
        owner = np.repeat(np.arange(40), 10)
        repeats = y[owner] + 0.1 * noise((400, 30), seed=seed + 9)[0]
        if form == "groups":
            held_out.append(CCA().cross_validate([x[owner], repeats], groups=owner))
        else:
            links = np.eye(40)[owner].T if form == "matrix" else same_label(np.arange(40), owner)
            held_out.append(CDMCA(locality=None).cross_validate([x, repeats], links))
    assert abs(np.mean(held_out)) < 0.2
    assert CCA().cross_validate([x[owner], repeats])[0] > 0.8  # what splitting the pairs would say


def test_noise_on_a_connected_graph_does_not_leak():
    views, w = noise((300, 100)), poster.random_links(300, 300, density=0.02) * (1 - np.eye(300))
    assert CDMCA(2, 0.1, 3).fit(views, w).correlations_[0] > 0.1
    assert np.abs(CDMCA(2, 0.1, 3).cross_validate(views, w)).max() < 0.15


def test_bare_identities_are_validated_by_holding_out_links():
    team = np.arange(60) % 2
    w = (np.random.default_rng(0).random((60, 60)) < 0.4) & (team[:, None] == team)
    assert CDMCA(1).cross_validate([np.eye(60)], w)[0] > 0.9
    assert CDMCA(1, holdout="links").cross_validate([np.eye(60)[:, 1:]], w)[0] > 0.9


def test_too_few_groups_to_hold_out():
    views = poster.related_views([20, 20], [5, 5])
    assert 0 < CCA().fit(views, groups=np.zeros(20)).shrinkage_[0] < 1
    with pytest.raises(ValueError, match="too few"):
        CCA().cross_validate(views, groups=np.zeros(20))


def test_locality_that_only_helps_a_sample_is_declined(monkeypatch):
    monkeypatch.setattr(selection, "LOCALITY_SAMPLE_ROWS", 60)
    model = CDMCA(3).fit(poster.related_views([3000, 3000], [25, 25], noise=3))
    on_sample = {s["locality"]: s["held_out"] for s in model.search_[:3]}
    assert on_sample[10] > on_sample[None] and model.locality_ is None


@pytest.mark.parametrize(("noise", "folds"), [(0.5, 2), (30, 5)])
def test_more_folds_are_made_only_while_the_result_is_uncertain(noise, folds, monkeypatch):
    calls, decompose = [], trials.decompose_moments
    monkeypatch.setattr(trials, "decompose_moments", lambda *a: calls.append(1) or decompose(*a))
    CCA().fit(poster.related_views([800, 800], [90, 20], noise=noise))
    assert len(calls) == folds


def test_a_noisy_search_does_not_stop_at_the_first_bump():
    regrets = []
    for seed in range(8):
        views = poster.related_views([600, 600], [50, 50], seed, noise=12, latent=10)
        train, test = [x[:100] for x in views], [x[100:] for x in views]
        regrets.append(CCA(3, 0.9).fit(train).score(test) - CCA(3).fit(train).score(test))
    assert np.mean(regrets) < 0.08


@pytest.mark.parametrize("form", ["labels", "dense", "sparse"])
def test_links_of_a_row_to_itself_are_no_evidence(form):
    labels = np.arange(400) // 2
    matrix = labels[:, None] == labels
    links = {"labels": same_label(labels, labels), "sparse": matrix, "dense": matrix + 1e-9}[form]
    held_out = CDMCA(3, locality=None).cross_validate(noise((400, 5)), links, groups=labels)
    assert np.abs(held_out).max() < 0.2
    views = noise((400, 5))
    scores = [
        CDMCA(1, locality=None).fit(train.views, train.links).score(test.views, test.links)
        for train, test in split_rows(views, links, groups=labels)
    ]
    assert len(scores) == 5 and abs(np.mean(scores)) < 0.2


@pytest.mark.parametrize("columns", [30, 200])
def test_copies_of_a_pair_stay_together(columns):
    owner = np.repeat(np.arange(40), 4)
    views = [x[owner] for x in noise((40, columns), (40, 20))]
    held_out = CCA().cross_validate(views)
    np.testing.assert_allclose(held_out, CCA().cross_validate(views, groups=owner))
    assert held_out.max() < 0.4 and CCA().permutation_test(views, n_permutations=99)[0] > 0.01


def test_rows_of_categories_that_agree_are_not_copies():
    rng = np.random.default_rng(0)
    kind = rng.integers(0, 8, 600)
    other = np.where(rng.random(600) < 0.7, kind, rng.integers(0, 8, 600))
    assert CCA().cross_validate([np.eye(8)[kind], np.eye(8)[other]]).min() > 0.55
