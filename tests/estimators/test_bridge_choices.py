"""What held-out rows decide, on figures that are set here."""

import numpy as np
import pytest

from bnn_jax.estimators.network.evidence import Points
from bnn_jax.estimators.network.held_out import HeldOut, best_source
from bnn_jax.links import Paired


def fold(n_rows, rho):
    u, noise = np.resize([1.0, -1], (n_rows, 1)), np.resize([1.0, 1, -1, -1], (n_rows, 1))
    points = [Points(x, x) for x in (u, rho * u + np.sqrt(1 - rho**2) * noise)]
    return HeldOut(points, {(0, 1): Paired(n_rows)}, [np.zeros(n_rows)] * 2)


@pytest.mark.parametrize(
    ("n_rows", "correlations", "expected"),
    [
        (100, (0.6, 0.59, -0.9), "closed_form"),
        (100, (0.6, 0.61, 0.65), "both"),
        (10_000, (0.6, 0.61, 0.65), "towers"),
    ],
)
def test_the_towers_alone_must_lead_by_more_than_noise(n_rows, correlations, expected):
    sources = "closed_form", "both", "towers"
    tried = {name: [fold(n_rows, rho)] for name, rho in zip(sources, correlations, strict=True)}
    assert best_source(tried) == expected
