"""The benchmarks of `CCA` and `CDMCA`. Each side times one whole `fit`."""

from typing import Any

from experiments.benchmarks.case import Case, Side

_Peers = dict[str, tuple[str, dict[str, Any]]]

TWO_VIEWS: _Peers = {
    "cca-zoo CCA": ("zoo", {"estimator": "CCA"}),
    "cca-zoo RidgeCCA": ("zoo", {"estimator": "RidgeCCA", "shrinkage": 1e-6}),
}
_MANY_VIEWS: _Peers = {
    f"cca-zoo MCCA(pca={pca})": ("zoo", {"estimator": "MCCA", "pca": pca}) for pca in (True, False)
}


def _searches(**estimator: Any) -> _Peers:
    return {
        f"cca-zoo GridSearchCV(n_jobs={n_jobs})": ("zoo_search", {**estimator, "n_jobs": n_jobs})
        for n_jobs in (1, 2)
    }


def aligned(
    name: str, source: str, size: dict, k: int, peers: _Peers, repeats: int, **options: Any
) -> Case:
    shared = {"source": source, "size": size, "n_components": k}
    is_one_fit = peers in (TWO_VIEWS, _MANY_VIEWS)
    return Case(
        name,
        Side("bnn_jax CCA", "linear_sides:ours", shared | options),
        tuple(Side(peer, f"linear_sides:{f}", shared | own) for peer, (f, own) in peers.items()),
        repeats,
        data=() if source == "factors" else (source,),
        limit=Side("Gram matrix", "linear_sides:gram", shared) if is_one_fit else None,
    )


def _linked(name: str, rows: int, **options: Any) -> Case:
    side = Side("bnn_jax CDMCA", "linear_scale:linked_views", {"rows": rows, **options})
    return Case(name, side, repeats=0)


RIDGE_SEARCH = _searches(estimator="RidgeCCA")
_FIXED: dict[str, Any] = {"shrinkage": 0.1, "locality": None}

CASES = [
    aligned("cca_mnist_float32", "mnist", {}, 50, TWO_VIEWS, 5),
    aligned("cca_mnist_float64", "mnist", {"dtype": "float64"}, 50, TWO_VIEWS, 3),
    aligned("cca_mfeat_six_views", "mfeat", {}, 5, _MANY_VIEWS, 9, shrinkage=0),
    aligned("cca_small", "factors", {"rows": 100, "columns": (5, 3), "noise": 3}, 2, TWO_VIEWS, 9),
    aligned(
        "shrinkage_small",
        "factors",
        {"rows": 40, "columns": (120, 21), "noise": 3},
        2,
        RIDGE_SEARCH,
        5,
    ),
    aligned("shrinkage_mfeat", "mfeat", {"names": ("fac", "pix")}, 10, RIDGE_SEARCH, 5),
    aligned("shrinkage_mfeat_six_views", "mfeat", {}, 5, _searches(estimator="MCCA", pca=False), 2),
    aligned("shrinkage_mnist", "mnist", {"rows": 3000}, 20, RIDGE_SEARCH, 3),
    aligned(
        "shrinkage_wide",
        "factors",
        {"rows": 200, "columns": (50_000, 50), "noise": 10},
        5,
        RIDGE_SEARCH,
        0,
    ),
    _linked("links_100k", 100_000, **_FIXED),
    _linked("links_1m", 1_000_000, **_FIXED),
    _linked("links_1m_memmap", 1_000_000, storage="memmap", **_FIXED),
    _linked("links_100k_sparse", 100_000, storage="sparse", **_FIXED),
    _linked("links_100k_defaults", 100_000),
    _linked("links_1m_defaults", 1_000_000),
    _linked("links_100k_locality", 100_000, shrinkage=0.1, locality=10),
]
