"""From a data set to the decomposed eigenproblem, on the host."""

from collections.abc import Sequence

import numpy as np

from bnn_jax.cdmca.dataset import Dataset
from bnn_jax.cdmca.decomposition import Components, Decomposition, components, decompose
from bnn_jax.cdmca.locality import view_kernel
from bnn_jax.cdmca.moments import Moments, view_end
from bnn_jax.cdmca.settings import Locality, Settings
from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.linalg.threads import in_parallel
from bnn_jax.linalg.whitening import Spectrum, spectrum_of_covariance, triangular_whitener
from bnn_jax.links import Graph, Paired

_CLEARLY_POSITIVE = 1e-6  # an eigenvalue, relative to the largest in size


def weighted_graph(settings: Settings, data: Dataset, locality: Locality) -> Graph:
    """The weights that the method fits: `data.graph` itself where it adds nothing to them."""
    method = settings.method
    if locality is None or settings.weighting == "lpp":
        return (
            data.graph if method.without_locality is dict else method.without_locality(data.graph)
        )
    bandwidths = settings.bandwidths(len(data.tables))
    kernels = [
        # Bare identities are all equally far apart, and have no neighbours.
        Paired(table.shape[0])
        if d in data.catalogues and not method.paired
        else view_kernel(table, locality, bandwidths[d])
        for d, table in enumerate(data.tables)
    ]
    return method.with_locality(data.graph, kernels)


def direct_components(
    settings: Settings, moments: Moments, n_columns: list[int], shrinkage: Sequence[float]
) -> Components | None:
    """The components at one shrinkage, with no spectra. None where the views' ranks may matter.

    A direction with no variance has eigenvalue 0, so it cannot be among clearly positive ones.
    """
    ends = [view_end(moments, view)[1] for view in range(len(n_columns))]
    spectra = []
    for end, width, amount in zip(ends, n_columns, shrinkage, strict=True):
        covariance = end.covariance()
        keep, ridge = 1 - amount, amount * covariance.trace() / width
        if settings.resolved_constraint == "identity":
            keep, ridge = 0, 1
        if (axes := triangular_whitener(covariance, keep, ridge)) is None:
            return None
        spectra.append(Spectrum(np.ones(axes.shape[1]), axes, 1.0))  # white at any shrinkage
    problem = decompose(moments, spectra)
    found = components(problem, settings.n_components, shrinkage, settings.resolved_constraint)
    # If every real eigenvalue is negative, the first one found is a null direction's rounding.
    size = max(found.eigenvalues[0], *(max(h.max(), -h.min()) for h in problem.blocks.values()))
    if found.eigenvalues[-1] <= _CLEARLY_POSITIVE * size:
        return None
    variances = [
        (w * end.covariance_times(w)).sum(axis=0)
        for end, w in zip(ends, found.weights, strict=True)
    ]
    return found._replace(deviations=[np.sqrt(np.maximum(own, 0)) for own in variances])


def decompose_moments(
    settings: Settings, moments: Moments, n_columns: list[int], shrinkage: Sequence[float]
) -> Decomposition:
    """It serves any shrinkage that is 0 for the views for which `shrinkage` is.

    Their units cannot matter, so their columns are evened out for precision if not yet scaled.
    """

    def spectrum(view: int) -> Spectrum:
        covariance = view_end(moments, view)[1].covariance()
        if shrinkage[view] > 0 or settings.scale is not None:
            return spectrum_of_covariance(covariance, n_columns[view])
        gain = divide_or_zero(1.0, np.sqrt(np.maximum(np.diag(covariance), 0)))
        even = spectrum_of_covariance(gain[:, None] * covariance * gain)
        return even._replace(axes=gain[:, None] * even.axes)

    return decompose(moments, list(in_parallel(spectrum, range(len(n_columns)))))
