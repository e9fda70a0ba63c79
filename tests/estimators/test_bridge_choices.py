"""What held-out rows decide, where no tower needs to be trained to see it."""

import numpy as np
import pytest
import scipy.linalg

from bnn_jax import BridgeNetwork
from bnn_jax.estimators.network.evidence import Points
from bnn_jax.estimators.network.held_out import HeldOut, best_source
from bnn_jax.estimators.network.scaling import learn_scaling
from bnn_jax.links import Paired


def fold(n_rows, rho):
    rho, signs = np.atleast_1d(rho), np.tile(scipy.linalg.hadamard(4), (n_rows // 4, 1))
    u, noise = signs[:, [1] * len(rho)], signs[:, [2] * len(rho)]
    points = [Points(x, x, x) for x in (u, rho * u + np.sqrt(1 - rho**2) * noise)]
    return HeldOut(points, {(0, 1): Paired(n_rows)}, [np.zeros(n_rows)] * 2)


@pytest.mark.parametrize(
    ("n_rows", "correlations", "expected"),
    [
        (100, (0.6, 0.59, -0.9), "closed_form"),
        (100, (0.6, 0.65, 0.7), "both"),
        (10_000, (0.6, 0.65, 0.7), "towers"),
        (20, ([0.4] + [0.01] * 49, [0.14] * 50, [0.14] * 50), "closed_form"),  # a lead by chance
        (100, ([0.9, 0, 0], [0.1, 0.9, 0.9], [0.1, 0.9, 0.9]), "closed_form"),  # noise comes first
    ],
)
def test_the_closed_form_gives_way_only_to_a_clear_lead(n_rows, correlations, expected):
    sources = "closed_form", "both", "towers"
    tried = {name: fold(n_rows, rho) for name, rho in zip(sources, correlations, strict=True)}
    assert best_source(tried) == expected


def test_few_rows_of_noise_give_even_odds():
    rng = np.random.default_rng(0)
    fits = [BridgeNetwork().fit(list(rng.normal(size=(2, 30, 10)))) for _ in range(6)]
    assert np.mean([fit.probability(*rng.normal(size=(2, 200, 10))).std() for fit in fits]) < 0.02


def test_few_rows_of_a_sure_relation_give_sure_answers():
    x, noise = np.random.default_rng(0).normal(size=(2, 1030, 5))
    y = x + 0.01 * noise
    model = BridgeNetwork().fit([x[:30], y[:30]])
    assert model.probability(x[30:], y[30:]).mean() > 0.95
    assert np.mean(model.match(x[30:], y[30:], k=1)[0][:, 0] == np.arange(1000)) > 0.99


@pytest.mark.parametrize("shape", [(6,), (3, 2)])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_towers_get_finite_rows_in_any_unit(shape, unit):
    x = 5 + np.random.default_rng(0).normal(size=(50, 6)) * [1, 2, 3, 1, 2, 3]
    cells = x.reshape(-1, shape[-1])
    expected = ((cells - cells.mean(0)) / cells.std(0)).reshape(x.shape)
    scaling = learn_scaling(x * unit, shape)
    np.testing.assert_allclose(scaling.read(x * unit, slice(None)), expected, atol=1e-5)
    assert np.isfinite(scaling.read(x * unit * 1e50, slice(None))).all()
