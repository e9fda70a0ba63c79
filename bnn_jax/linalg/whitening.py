"""The spectrum of a covariance, from which the whitening at every shrinkage follows for free."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.linalg

from bnn_jax.linalg.arrays import Array, divide_or_zero, namespace
from bnn_jax.linalg.lapack import eigh, thin_svd
from bnn_jax.linalg.lazy_jax import jax, jnp

# Relative to the largest variance. Below it lies rounding: float64's in a product, or float32's
# in the data.
_NULL_VARIANCE = 1e-12
# Relative to the largest standard deviation, in units of the rows' own precision.
_NULL_DEVIATION_EPSILONS = 32
_PRECISE_SHARE = 1e-2  # of the largest variance: float32 then gets the least right to 1e-5
_WORST_CONDITION = 1e10  # so that `spectrum_of_covariance` would have left no axis out


class Spectrum(NamedTuple):
    """C = axes diag(variances) axes'. An axis with variance 0 is not part of the view."""

    variances: Array  # (axes,)
    axes: Array  # (columns, axes)
    mean_variance: Array  # mean(diag C), the target of shrinkage


def spectrum_of_covariance(covariance: np.ndarray, n_columns: int | None = None) -> Spectrum:
    """For a float64 covariance; null axes are left out.

    `n_columns` is the view's own width, where the covariance is given in fewer coordinates.
    """
    varying = np.diag(covariance) > 0
    variances, vectors = np.linalg.eigh(covariance[np.ix_(varying, varying)])
    kept = variances > _NULL_VARIANCE * variances.max(initial=0)
    axes = np.zeros((len(covariance), kept.sum()))
    axes[varying] = vectors[:, kept]
    return Spectrum(variances[kept], axes, np.trace(covariance) / (n_columns or len(covariance)))


def triangular_whitener(covariance: np.ndarray, keep: float, ridge: float) -> np.ndarray | None:
    """A with A' (keep C + ridge I) A = I, on the columns that vary. None if that is near singular.

    It serves one shrinkage only, but takes a tenth of the time of a spectrum.
    """
    varying = covariance.diagonal() > 0
    shrunk = keep * (covariance if varying.all() else covariance[np.ix_(varying, varying)])
    shrunk.flat[:: len(shrunk) + 1] += ridge
    size = shrunk.trace()
    factor, failed = scipy.linalg.lapack.dpotrf(shrunk.T, overwrite_a=True)
    if failed or not len(factor):
        return None
    inverse = scipy.linalg.lapack.dtrtri(factor, overwrite_c=True)[0]
    if not size * np.einsum("ij,ij", inverse, inverse) < _WORST_CONDITION:
        return None
    if varying.all():
        return inverse
    whitener = np.zeros((len(covariance), len(inverse)))
    whitener[varying] = inverse
    return whitener


def rough_spectrum(rows: jax.Array, shares: jax.Array) -> Spectrum:
    """For C = rows' (shares rows), traceable. Only its large variances are precise."""
    covariance = rows.T @ (shares * rows) if shares.ndim else shares * (rows.T @ rows)
    variances, axes = eigh(covariance)
    return Spectrum(variances, axes, variances.mean())


def is_precise(rough: Spectrum) -> jax.Array:
    return rough.variances[0] > _PRECISE_SHARE * rough.variances[-1]


def spectrum_of_rows(rows: jax.Array, rough: Spectrum | None) -> Spectrum:
    """For C = rows' rows, traceable; null axes stay, with variance 0.

    Forming C squares the condition number, which float32 cannot afford. So tall rows are turned
    onto the axes of their `rough` spectrum, where a second product keeps each axis's own precision.
    """
    precision = jnp.finfo(rows.dtype)
    factor, turn = rows, None
    if rough is not None:
        turn = rough.axes
        turned = rows @ turn
        graded = turned.T @ turned
        size = jnp.sqrt(jnp.diag(graded))
        values, vectors = eigh(divide_or_zero(graded, jnp.outer(size, size)))
        factor = jnp.sqrt(jnp.maximum(values, 0))[:, None] * vectors.T * size
    _, deviations, axes = thin_svd(factor)
    kept = deviations > _NULL_DEVIATION_EPSILONS * precision.eps * deviations[0]
    return Spectrum(
        jnp.where(kept, deviations**2, 0),
        axes.T if turn is None else turn @ axes.T,
        jnp.sum(deviations**2) / rows.shape[1],
    )


def whitening_gains(spectrum: Spectrum, shrinkage: Array) -> Array:
    """The factor on each axis that whitens (1 - s) C + s mean(diag C) I; 0 on a null axis."""
    shrunk = (1 - shrinkage) * spectrum.variances + shrinkage * spectrum.mean_variance
    return divide_or_zero(spectrum.variances > 0, namespace(shrunk).sqrt(shrunk))
