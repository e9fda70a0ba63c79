"""Random Fourier features, which make linear CCA randomised kernel CCA (Lopez-Paz et al. 2014)."""

import numpy as np
from sklearn.kernel_approximation import RBFSampler

from bnn_jax.links.heat import median_squared_distance


def random_features(seed: int, rows: np.ndarray, n_features: int) -> RBFSampler:
    """Of the Gaussian kernel whose width is the median distance between `rows`, (rows, columns)."""
    gamma = 0.5 / float(median_squared_distance(rows))
    return RBFSampler(gamma=gamma, n_components=n_features, random_state=seed).fit(rows)
