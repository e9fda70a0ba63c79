"""How strongly two embeddings correlate. Computed in float64, whatever the inputs' precision."""

import numpy as np
import numpy.typing as npt

from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.linalg.eigen import leading_components
from bnn_jax.linalg.whitening import spectrum_of_covariance, whitening_gains


def held_out_correlations(
    train_0: npt.ArrayLike, train_1: npt.ArrayLike, test_0: npt.ArrayLike, test_1: npt.ArrayLike
) -> np.ndarray:
    """Fits plain CCA on the training rows; returns each component's signed test correlation.

    There is one value per column of the narrower embedding. A component that does not exist,
    because an embedding is rank-deficient, counts 0. The sum is the total correlation.
    """
    train, test = _finite_pair(train_0, train_1), _finite_pair(test_0, test_1)
    standardised, whiteners = [], []
    for rows in train:
        unit, gain = _unit_columns(rows)
        spectrum = spectrum_of_covariance(unit.T @ unit)
        whiteners.append((gain, spectrum.axes * whitening_gains(spectrum, 0.0)))
        standardised.append(unit)
    (gain_0, white_0), (gain_1, white_1) = whiteners
    _, (left, right) = leading_components(
        {(0, 1): white_0.T @ (standardised[0].T @ standardised[1]) @ white_1},
        [np.ones(white.shape[1], bool) for white in (white_0, white_1)],
        min(rows.shape[1] for rows in train),
    )
    return per_dimension_correlations(
        (test[0] - test[0][0]) * gain_0 @ (white_0 @ left),
        (test[1] - test[1][0]) * gain_1 @ (white_1 @ right),
    )


def per_dimension_correlations(a: npt.ArrayLike, b: npt.ArrayLike) -> np.ndarray:
    """Pearson's correlation of each column of `a` with that column of `b`; 0 for a constant one."""
    a, b = _finite_pair(a, b)
    return np.einsum("nk,nk->k", _unit_columns(a)[0], _unit_columns(b)[0])


def _unit_columns(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centred columns at unit length, and the factor that each took."""
    centred = rows - rows[0]  # exactly zero in a constant column, which `rows - mean` is not
    centred -= centred.mean(axis=0)
    gain = divide_or_zero(1.0, np.linalg.norm(centred, axis=0))
    return centred * gain, gain


def _finite_pair(a: npt.ArrayLike, b: npt.ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    if a.ndim != 2 or b.ndim != 2 or len(a) != len(b) or not len(a):
        raise ValueError(f"Need two tables with the same rows, but got {a.shape} and {b.shape}.")
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        raise ValueError("The embeddings hold NaN or infinite values. Did training diverge?")
    return a, b
