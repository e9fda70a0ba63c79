import jax
import numpy as np
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from bnn_jax.links import Paired, same_label
from bnn_jax.links.negatives import sample_unlinked, sample_unlinked_within

sample = jax.jit(sample_unlinked, static_argnums=2)
sample_within = jax.jit(sample_unlinked_within)


def test_unlinked_pairs_are_uniform_and_never_linked():
    left, right = np.array([0, 0, 0, 1, 2]), np.array([0, 1, 1, 0, 0, 3, 0])
    for links, linked in [
        (same_label(left, right), left[:, None] == right),
        (Paired(3), np.eye(3, dtype=bool)),
    ]:
        pairs = sample(jax.random.key(0), links, 5000)
        counts = np.zeros(linked.shape)
        np.add.at(counts, (pairs.left, pairs.right), 1)
        assert pairs.found.all()
        assert not counts[linked].any()
        assert scipy.stats.chisquare(counts[~linked]).pvalue > 0.001


def test_a_complete_graph_has_no_unlinked_pair():
    assert not sample(jax.random.key(0), same_label([1, 1], [1, 1, 1]), 4).found.any()


@given(seed=st.integers(0, 10**6), density=st.floats(0, 1), per_row=st.integers(1, 9))
def test_each_row_draws_its_share_from_the_allowed_pairs(seed, density, per_row):
    allowed = np.random.default_rng(seed).random((11, 7)) < density
    counts = np.asarray(sample_within(jax.random.key(seed), allowed, per_row))
    assert not counts[~allowed].any()
    np.testing.assert_array_equal(counts.sum(axis=1), per_row * allowed.any(axis=1))


def test_draws_within_a_batch_are_uniform():
    allowed = ~np.eye(11, 7, dtype=bool)
    counts = np.asarray(sample_within(jax.random.key(0), allowed, 3000))
    for row, row_allowed in zip(counts, allowed, strict=True):
        assert scipy.stats.chisquare(row[row_allowed]).pvalue > 1e-4
