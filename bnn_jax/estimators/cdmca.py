"""Cross-domain matching correlation analysis: any number of views, and any links."""

from sklearn.base import BaseEstimator

from bnn_jax.estimators.plain import PlainCDMCA


class CDMCA(PlainCDMCA, BaseEstimator):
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
