"""How strongly two embeddings correlate. Computed in float64, whatever the inputs' precision."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.linalg.eigen import leading_components
from bnn_jax.linalg.whitening import spectrum_of_covariance, whitening_gains
from bnn_jax.metrics.checks import finite_pair


class Canonical(NamedTuple):
    """Plain CCA of two embeddings. Its components have equal variance on the fitted rows."""

    means: list[np.ndarray]
    weights: list[np.ndarray]
    correlations: np.ndarray

    def project(self, a: npt.ArrayLike, b: npt.ArrayLike) -> list[np.ndarray]:
        parts = zip(finite_pair(a, b), self.means, self.weights, strict=True)
        return [(rows - mean) @ weights for rows, mean, weights in parts]


def fit_canonical(a: npt.ArrayLike, b: npt.ArrayLike) -> Canonical:
    """One component per column of the narrower embedding; those beyond its rank are zero."""
    train = finite_pair(a, b)
    standardised, gains = zip(*map(_unit_columns, train), strict=True)
    spectra = [spectrum_of_covariance(unit.T @ unit) for unit in standardised]
    white = [spectrum.axes * whitening_gains(spectrum, 0.0) for spectrum in spectra]
    correlations, turns = leading_components(
        {(0, 1): white[0].T @ (standardised[0].T @ standardised[1]) @ white[1]},
        [np.ones(axes.shape[1], bool) for axes in white],
        min(rows.shape[1] for rows in train),
    )
    weights = [g[:, None] * (w @ turn) for g, w, turn in zip(gains, white, turns, strict=True)]
    return Canonical([rows.mean(axis=0) for rows in train], weights, correlations)


def held_out_correlations(
    train_0: npt.ArrayLike, train_1: npt.ArrayLike, test_0: npt.ArrayLike, test_1: npt.ArrayLike
) -> np.ndarray:
    """Fits plain CCA on the training rows; returns each component's signed test correlation.

    A component that does not exist, because an embedding is rank-deficient, counts 0. The sum is
    the total correlation.
    """
    test = finite_pair(test_0, test_1)
    # Centred on a row of their own, constant test rows project to exactly zero.
    cca = fit_canonical(train_0, train_1)._replace(means=[rows[0] for rows in test])
    return per_dimension_correlations(*cca.project(*test))


def per_dimension_correlations(a: npt.ArrayLike, b: npt.ArrayLike) -> np.ndarray:
    """Pearson's correlation of each column of `a` with that column of `b`; 0 for a constant one."""
    a, b = finite_pair(a, b)
    return np.einsum("nk,nk->k", _unit_columns(a)[0], _unit_columns(b)[0])


def _unit_columns(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centred columns at unit length, and the factor that each took."""
    centred = rows - rows[0]  # exactly zero in a constant column, which `rows - mean` is not
    centred -= centred.mean(axis=0)
    gain = divide_or_zero(1.0, np.linalg.norm(centred, axis=0))
    return centred * gain, gain
