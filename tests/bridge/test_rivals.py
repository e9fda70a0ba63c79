"""Each objective beside a literal transcription of its source, in float64."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit

from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.objectives import OBJECTIVES, Encoded, NegativeWeights

ROWS, N, COLUMNS = 31, 3, (5, 7)
UNLINKED = 1 - np.eye(ROWS)
UNLINKED[0, 1] = UNLINKED[4, 2] = 0  # linked, though not drawn together
RNG = np.random.default_rng(0)
X, Y = (RNG.random((ROWS, n)) for n in COLUMNS)
G, H = (RNG.normal(size=(N, n)) for n in COLUMNS)  # linear decoders


@functools.partial(jax.jit, static_argnames="objective")  # or JAX may take one for another
def value_and_gradients(objective, u, v):
    def loss(outputs):
        decoders = [lambda code, matrix=matrix: code @ matrix for matrix in (G, H)]
        return objective(Encoded(outputs, NegativeWeights(UNLINKED), [X, Y], decoders))

    return jax.value_and_grad(loss)([u, v])


def squares(a, b):
    return ((a - b) ** 2).sum(axis=1)


def distances(u, v):
    return np.linalg.norm(u[:, None] - v, axis=2) / np.sqrt(N)


def canonical_correlations(u, v, s=1e-4):
    c = np.cov(u.T, v.T)
    own = [(1 - s) * b + s * b.diagonal().mean() * np.eye(N) for b in (c[:N, :N], c[N:, N:])]
    left, right = (np.linalg.inv(scipy.linalg.sqrtm(b)) for b in own)
    return scipy.linalg.svdvals(left @ c[:N, N:] @ right)


def bridge_reconstruction(u, v):
    d = distances(u, v)
    l_bnn = (np.mean(d.diagonal() ** 2) + 2 * np.mean((d[UNLINKED > 0] - 1) ** 2)) / 3
    l_self = np.mean(np.sqrt(squares(u @ G, X)) + np.sqrt(squares(v @ H, Y)))
    l_cross = np.mean(np.sqrt(squares(v @ G, X)) + np.sqrt(squares(u @ H, Y)))
    return l_bnn + l_self + l_cross


def contrastive(u, v):
    d = distances(u, v)
    return np.mean(d.diagonal() ** 2) / 2 + np.mean(np.maximum(0, 1 - d[UNLINKED > 0]) ** 2) / 2


def infonce(u, v):
    cosines = u @ v.T / np.outer(np.linalg.norm(u, axis=1), np.linalg.norm(v, axis=1))
    logits = np.where(UNLINKED + np.eye(ROWS), cosines / 0.1, -np.inf)
    return -np.mean([scipy.special.log_softmax(logits, axis).diagonal() for axis in (0, 1)])


def eckart_young(u, v):
    c = np.cov(u.T, v.T)
    within = c[:N, :N] + c[N:, N:]
    return -2 * np.trace(c[:N, N:] + c[N:, :N]) + np.trace(within @ within)


def mae(u, v):
    codes = u, v, expit(logit(u) + logit(v))
    return sum(np.mean(squares(h @ G, X) + squares(h @ H, Y)) for h in codes)


def two_way(u, v):
    def off_diagonal(h):
        c = h.T @ h / ROWS
        return np.linalg.norm(c) - np.linalg.norm(c.diagonal())

    errors = squares(v @ G, X) + squares(u @ H, Y) + squares(u, v)
    return errors.mean() + 0.05 * (off_diagonal(u) + off_diagonal(v))


ORACLES = {
    "bridge_reconstruction": bridge_reconstruction,
    "contrastive": contrastive,
    "corrnet": lambda u, v: mae(u, v) - 2 * np.corrcoef(u.T, v.T).diagonal(N).sum(),
    "dcca": lambda u, v: -canonical_correlations(u, v).sum(),
    "dcca_ey": eckart_young,
    "dccae": lambda u, v: (
        0.01 * np.mean(squares(u @ G, X) + squares(v @ H, Y)) - canonical_correlations(u, v).sum()
    ),
    "infonce": infonce,
    "infonce_dcca": lambda u, v: infonce(u, v) - 2 * canonical_correlations(u, v).mean(),
    "mae": mae,
    "two_way": two_way,
}


@pytest.mark.parametrize("name", ORACLES)
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6))
def test_value_and_gradient_follow_the_source(name, seed):
    rng = np.random.default_rng(seed)
    outputs = expit(rng.normal(size=(ROWS, N)) + rng.normal(size=(2, ROWS, N)))
    value, gradients = value_and_gradients(OBJECTIVES[name](), *outputs)
    assert value == pytest.approx(ORACLES[name](*outputs), rel=1e-4, abs=1e-5)
    step = 1e-6 * rng.normal(size=outputs.shape)
    change = (ORACLES[name](*outputs + step) - ORACLES[name](*outputs - step)) / 2
    assert np.sum(gradients * step) == pytest.approx(change, rel=2e-3, abs=1e-10)


@pytest.mark.parametrize("name", ORACLES)
def test_gradients_are_finite_on_degenerate_outputs(name):
    equal_eigenvalues = np.vstack([scipy.linalg.hadamard(8)[:, 1:4]] * 3 + [np.zeros((7, N))])
    one_feature = np.tile(np.linspace(0, 1, ROWS)[:, None], N)
    zeros, ones = np.zeros((ROWS, N)), np.ones((ROWS, N))
    for u, v in [[equal_eigenvalues / 2 + 0.5] * 2, [one_feature] * 2, [zeros] * 2, [zeros, ones]]:
        value, gradients = value_and_gradients(OBJECTIVES[name](), u, v)
        assert np.isfinite(value) and np.isfinite(gradients).all()


def test_fresh_negatives_are_not_reconstructed():
    u, v = expit(RNG.normal(size=(2, ROWS, N)))
    decoders = [lambda code: code @ G, lambda code: code @ H]

    def loss(x):
        batch = Encoded([u, v], NegativeWeights(fresh=jnp.ones(11)), [x, Y], decoders)
        return OBJECTIVES["bridge_reconstruction"]()(batch)

    assert np.array_equal(np.any(jax.jit(jax.grad(loss))(X), axis=1), np.arange(ROWS) < 20)


@pytest.mark.parametrize(
    ("name", "own", "config", "message"),
    [
        ("infonce", {"temperature": 0.001}, {}, "temperature"),
        ("dccae", {"reconstruction_weight": -1}, {}, "reconstruction_weight"),
        ("infonce_dcca", {"correlation_weight": -1}, {}, "correlation_weight"),
        ("infonce", {}, {"negatives": "fresh", "xi": 1}, "batch"),
        ("dcca", {}, {"xi": 3}, "no negatives"),
    ],
)
def test_settings_that_an_objective_cannot_honour_are_refused(name, own, config, message):
    with pytest.raises(ValueError, match=message):
        dataclasses.replace(TrainConfig(OBJECTIVES[name](**own)), **config).validate()
