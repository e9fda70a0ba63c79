import jax
import numpy as np
import pytest
import scipy.stats

from bnn_jax.links import Dense, Paired, Sparse, same_label
from bnn_jax.links.samplers import WithSelf
from bnn_jax.links.walks import walk

N_DRAWS = 50_000
rng = np.random.default_rng(0)
LEFT, RIGHT = (np.eye(n) + rng.random((n, n)) * (rng.random((n, n)) < 0.3) for n in (5, 7))
WEIGHTS = np.zeros((5, 7))
WEIGHTS[[0, 0, 3], [1, 6, 2]] = 1, 4, 2
LABELS = np.array([0, 0, 1, 2, 3]), np.array([1, 0, 1, 1, 4, 4, 0])


def assert_draws_follow(sampler, weights):
    counts = np.zeros(weights.shape)
    np.add.at(counts, jax.jit(lambda: sampler.sample(jax.random.key(0), N_DRAWS))(), 1)
    assert not counts[weights == 0].any()
    expected = weights[weights > 0] * N_DRAWS / weights.sum()
    assert scipy.stats.chisquare(counts[weights > 0], expected).pvalue > 1e-3


@pytest.mark.parametrize(
    ("links", "w", "right"),
    [
        (Sparse.from_matrix(WEIGHTS), WEIGHTS, RIGHT),
        (same_label(*LABELS), LABELS[0][:, None] == LABELS[1], RIGHT),
        (Paired(5), np.eye(5), LEFT.T),
    ],
)
def test_a_walk_draws_from_the_explicit_product(links, w, right):
    assert_draws_follow(walk(Sparse.from_matrix(LEFT), links, Dense(right)), LEFT @ w @ right.T)


def test_rows_with_themselves():
    expected = 0.75 * LEFT / LEFT.sum() + 0.25 * np.eye(5) / 5
    assert_draws_follow(WithSelf(Dense(LEFT), 5, 0.25), expected)
