"""Cross-domain matching correlation analysis: any number of views, and any links."""

import dataclasses
from typing import Any

from bnn_jax.cdmca.settings import Locality, Settings
from bnn_jax.estimators.linear import LinearEstimator


class CDMCA(LinearEstimator):
    """Finds linear maps under which linked rows lie close (Okuno and Shimodaira's poster).

    Args:
        n_components, shrinkage, scale, n_folds, seed: as for `CCA`.
        locality: None (the links as given), a number of neighbours, "full" (the heat kernel
            between all rows), or "auto", which takes neighbours only if they clearly validate best.
        weighting: "cdmca", or another of the poster's methods: "proposal", "cca", "mcca", "pls",
            "blm", "pca", "gfge", "lpp", "cvge", "himfac", "lpcca", "alpcca" or "mvdm".
        constraint: "degree" (the degree-weighted covariance), "identity" (orthonormal weights),
            or "auto" for the one that the weighting's method has.
        bandwidth: the heat kernel's t, for scaled columns: "auto", a number, or one per view.
        holdout: whether cross-validation holds out "rows", or "links" among the same rows.
    """

    _kind = "CDMCA"

    def __init__(
        self,
        n_components: int = 2,
        shrinkage: Any = "auto",
        locality: Locality = "auto",
        *,
        weighting: str = "cdmca",
        constraint: str = "auto",
        scale: str | None = "range",
        bandwidth: Any = "auto",
        n_folds: int = 5,
        holdout: str = "rows",
        seed: int = 0,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.locality = locality
        self.weighting = weighting
        self.constraint = constraint
        self.scale = scale
        self.bandwidth = bandwidth
        self.n_folds = n_folds
        self.holdout = holdout
        self.seed = seed

    def _settings(self) -> Settings:
        return Settings(**{f.name: getattr(self, f.name) for f in dataclasses.fields(Settings)})
