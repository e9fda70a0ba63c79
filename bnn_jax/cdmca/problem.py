"""From a data set to the decomposed eigenproblem, on the host."""

from collections.abc import Sequence

import numpy as np

from bnn_jax.cdmca.dataset import Dataset
from bnn_jax.cdmca.decomposition import Decomposition, decompose
from bnn_jax.cdmca.locality import view_kernel
from bnn_jax.cdmca.moments import Moments, view_end
from bnn_jax.cdmca.settings import Locality, Settings
from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.linalg.threads import in_parallel
from bnn_jax.linalg.whitening import Spectrum, spectrum_of_covariance
from bnn_jax.links import Graph, Paired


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
