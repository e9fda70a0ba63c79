"""The synthetic set of Okuno and Shimodaira's poster: clusters in two views, sparsely linked."""

import dataclasses
from typing import NamedTuple

import numpy as np
import scipy.linalg


@dataclasses.dataclass(frozen=True)
class ClusterSetting:
    columns: int  # p_1 = p_2
    rows_per_cluster: int  # n_1 = n_2
    noise: float  # sigma_1 = sigma_2
    link_rate: float  # alpha
    n_clusters: int = 5  # n_0
    latent_size: int = 5  # p_0


POSTER_SETTINGS = {
    1: ClusterSetting(columns=20, rows_per_cluster=7, noise=1.0, link_rate=0.1),
    2: ClusterSetting(columns=10, rows_per_cluster=10, noise=1.5, link_rate=0.2),
    3: ClusterSetting(columns=5, rows_per_cluster=5, noise=0.8, link_rate=0.2),
}


class LinkedClusters(NamedTuple):
    views: list[np.ndarray]  # two of (repeats, rows, columns)
    links: np.ndarray  # (repeats, rows, rows), between the two views
    clusters: np.ndarray  # (rows,), the same in both views


def linked_clusters(
    rng: np.random.Generator, setting: ClusterSetting, repeats: int
) -> LinkedClusters:
    """x ~ N(B z_k, sigma^2 I); two rows of a cluster are linked with probability alpha.

    The poster does not give B: its entries are standard normal, drawn anew for each repeat.
    """
    clusters = np.repeat(np.arange(setting.n_clusters), setting.rows_per_cluster)
    covariance = scipy.linalg.toeplitz(0.5 ** np.arange(setting.latent_size))
    centres = rng.standard_normal((repeats, setting.n_clusters, setting.latent_size))
    centres = centres @ np.linalg.cholesky(covariance).T
    views = []
    for _ in range(2):
        means = centres[:, clusters] @ rng.standard_normal(
            (repeats, setting.latent_size, setting.columns)
        )
        views.append(rng.normal(means, setting.noise).astype(np.float32))
    drawn = rng.random((repeats, len(clusters), len(clusters))) < setting.link_rate
    return LinkedClusters(
        views, (drawn & (clusters[:, None] == clusters)).astype(np.float32), clusters
    )
