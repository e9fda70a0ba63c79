import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import metrics

from bnn_jax.metrics.matching import best_threshold, matching_scores, roc_auc
from bnn_jax.metrics.retrieval import recall_at_k

# Few distinct values, so that ties are common.
distances = st.lists(st.integers(0, 10), min_size=1, max_size=20).map(lambda x: np.array(x) / 10)


@settings(max_examples=40)
@given(distances, distances)
def test_scores_equal_scikit_learns(true, false):
    is_true, both = np.arange(len(true) + len(false)) < len(true), np.concatenate([true, false])
    expected = metrics.precision_recall_fscore_support(
        is_true, both < 0.5, average="binary", zero_division=0
    )
    assert matching_scores(true, false, 0.5) == pytest.approx(
        (metrics.accuracy_score(is_true, both < 0.5), *expected[:3])
    )
    assert roc_auc(true, false) == pytest.approx(metrics.roc_auc_score(is_true, -both))


@given(distances, distances)
def test_no_threshold_beats_the_best(true, false):
    best = max(matching_scores(true, false, t).accuracy for t in np.arange(-0.05, 1.1, 0.1))
    assert matching_scores(true, false, best_threshold(true, false)).accuracy == best


def test_the_papers_table_1_follows_from_its_counts():
    true, false = np.arange(10_000) >= 9958, np.arange(20_000) >= 1268
    assert matching_scores(true, false, 0.5) == pytest.approx(
        (0.9563, 0.8871, 0.9958, 0.9383), abs=1e-4
    )


def test_recall_at_k_equals_a_full_sort():
    rng = np.random.default_rng(0)
    queries = rng.normal(size=(1201, 4))
    candidates = queries + 0.3 * rng.normal(size=queries.shape)
    is_partner = np.argsort(cdist(queries, candidates), axis=1) == np.arange(1201)[:, None]
    expected = {k: is_partner[:, :k].any(axis=1).mean() for k in (1, 5, 10)}
    assert recall_at_k(queries, candidates) == pytest.approx(expected)


def test_a_constant_embedding_retrieves_at_chance():
    constant = np.full((50, 7), 0.3)
    assert recall_at_k(constant, constant, (1, 10, 99)) == pytest.approx({1: 0.02, 10: 0.2, 99: 1})


@pytest.mark.parametrize("seed", range(20))
def test_recall_tells_apart_what_float32_cannot(seed):
    rng = np.random.default_rng(seed)
    half = rng.integers(-(4 ** (1 + seed % 5)), 4 ** (1 + seed % 5), (53 + 7 * seed, 3)).astype(
        float
    )
    half[:, 0] += 2.0 ** rng.choice([0, 12, 20])
    candidates = np.r_[half, -half]  # with a mean of 0, every distance is exact
    queries = candidates + rng.integers(-3, 4, candidates.shape)
    squares = np.square(queries[:, None] - candidates).sum(axis=2)
    own = squares.diagonal()[:, None]
    closer, tied = (squares < own).sum(axis=1), (squares == own).sum(axis=1)
    expected = {k: np.clip((k - closer) / tied, 0, 1).mean() for k in (1, 2 + seed)}
    assert recall_at_k(queries, candidates, list(expected)) == expected
