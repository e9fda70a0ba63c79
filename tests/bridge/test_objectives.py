import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnn_jax.bridge.objectives import BridgeLoss, Encoded, NegativeWeights

evaluate = jax.jit(lambda loss, *arguments: loss(Encoded(*arguments)))


def equations_1_to_4(positives, negatives, alpha):
    def f(pair):
        return np.linalg.norm(pair[0] - pair[1]) / np.sqrt(len(pair[0]))

    l_p = sum((f(pair) - 0) ** 2 for pair in positives) / len(positives)
    l_n = sum((f(pair) - 1) ** 2 for pair in negatives) / len(negatives)
    return (l_p + alpha * l_n) / (1 + alpha)


@given(seed=st.integers(0, 10**6), alpha=st.floats(0.05, 10))
def test_the_loss_is_the_papers_in_both_forms(seed, alpha):
    rng = np.random.default_rng(seed)
    left, right = rng.random((2, 7, 5), np.float32)
    counts = rng.integers(0, 3, (7, 7)) * (1 - np.eye(7, dtype=int))
    negatives = [(left[i], right[j]) for i, j in np.ndindex(7, 7) for _ in range(counts[i, j])]
    pairs = list(zip(left, right, strict=True))
    within = NegativeWeights(within=counts.astype(np.float32))
    assert evaluate(BridgeLoss(alpha), [left, right], within) == pytest.approx(
        equations_1_to_4(pairs, negatives, alpha), rel=1e-5
    )
    fresh = NegativeWeights(fresh=np.float32([1, 0, 1, 1]))
    assert evaluate(BridgeLoss(alpha), [left, right], fresh) == pytest.approx(
        equations_1_to_4(pairs[:3], [pairs[3], *pairs[5:]], alpha), rel=1e-5
    )


@pytest.mark.parametrize(
    "negatives",
    [
        NegativeWeights(within=1 - np.eye(4, dtype=np.float32)),
        NegativeWeights(within=np.zeros((4, 4), np.float32)),
        NegativeWeights(fresh=np.ones(2, np.float32)),
    ],
)
def test_pairs_at_distance_zero_have_finite_gradients(negatives):
    outputs = [np.full((4, 3), 0.3, np.float32)] * 2
    assert np.isfinite(jax.grad(evaluate, 1)(BridgeLoss(), outputs, negatives)).all()
