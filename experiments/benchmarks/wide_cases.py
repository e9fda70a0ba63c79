"""Every feature, at a small, a usual and a ten-times size, in odd shapes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from experiments.benchmarks.case import Case, Side
from experiments.benchmarks.linear_cases import RIDGE_SEARCH, TWO_VIEWS, aligned
from experiments.benchmarks.wide.inputs import N_COMPONENTS, NOISE

_Call = tuple[str, dict[str, Any]]  # a function in `wide`, and its own arguments
_SIZES = ("small", "usual", "large")


def _job(
    name: str,
    ours: _Call,
    peers: Mapping[str, _Call],
    shapes: Sequence[dict[str, Any]],
    repeats: int = 3,
    limit: _Call | None = None,
) -> list[Case]:
    """A case for each of three shapes, or for a usual one alone."""

    def case(size: str, shape: dict[str, Any]) -> Case:
        def side(label: str, call: _Call) -> Side:
            return Side(label, f"wide.{call[0]}", shape | call[1])

        return Case(
            f"wide_{name}_{size}",
            side("bnn_jax", ours),
            tuple(side(*peer) for peer in peers.items()),
            max(repeats - 1, 0) if size == "large" else repeats,
            limit=limit and side("BLAS", limit),
            forked=True,
        )

    return list(map(case, _SIZES if len(shapes) > 1 else ["usual"], shapes))


def _fit(name: str, peers: Any, shapes: Sequence[dict[str, Any]], **options: Any) -> list[Case]:
    """A whole fit, by the sides of `linear_cases`."""

    def case(size: str, shape: dict[str, Any]) -> Case:
        label, shape = f"wide_{name}_{size}", shape | {"noise": NOISE}
        repeats = 2 if size == "large" else 3
        return aligned(label, "factors", shape, N_COMPONENTS, peers, repeats, **options)

    return [own._replace(forked=True) for own in map(case, _SIZES, shapes)]


def _rows(usual: int, small: int, **fixed: Any) -> list[dict[str, Any]]:
    return [{"rows": rows, **fixed} for rows in (small, usual, 10 * usual)]


def _columns(usual: int, small: int, rows: int, of: Callable[[int], Any]) -> list[dict[str, Any]]:
    return [{"rows": rows, "columns": of(width)} for width in (small, usual, 10 * usual)]


def _zoo(function: str, key: str = "n_jobs", values: Sequence[Any] = (1, 2)) -> dict[str, _Call]:
    return {f"cca-zoo, {key}={value}": (function, {key: value}) for value in values}


def _linked(name: str, shapes: Sequence[dict[str, Any]], *searches: str) -> list[Case]:
    peers = {f"{s} and SciPy": ("linked:baseline", {"search": s}) for s in searches}
    return _job(name, ("linked:ours", {}), peers or {"SciPy baseline": _SCIPY}, shapes)


def _applying(job: str, shapes: Sequence[dict[str, Any]], **more: Any) -> list[Case]:
    label = "cca-zoo and Faiss" if job == "match" else "cca-zoo"
    peers: dict[str, _Call] = {label: ("applying:zoo", {})}
    if job == "predict":
        peers["scikit-learn PLSRegression"] = ("applying:sklearn_predict", {})
    return _job(job, ("applying:ours", {}), peers, [s | {"job": job} for s in shapes], **more)


def _reading(name: str, function: str, peers: Mapping[str, str], shapes: Any) -> list[Case]:
    readers = {label: (function, {"reader": reader}) for label, reader in peers.items()}
    return _job(name, (function, {"reader": "ours"}), readers, shapes)


def _training(name: str, shapes: Any, ours: str = "ours", eager: bool = False) -> list[Case]:
    """`eager` leaves out torch.compile, for rows in which it would compile in every call."""
    forms = {"PyTorch eager": False} | ({} if eager else {"torch.compile": True})
    peers = {form: ("network_torch:training", {"compiled": c}) for form, c in forms.items()}
    repeats = 1 if "vary" in shapes[0] else 2
    return _job(name, (f"network_{ours}:training", {}), peers, shapes, repeats)


def _network(name: str, function: str, shapes: Any, ours: str = "ours") -> list[Case]:
    peers = {"PyTorch": (f"network_torch:{function}", dict[str, Any]())}
    return _job(name, (f"network_{ours}:{function}", {}), peers, shapes)


def _command(name: str, job: str, shapes: Sequence[dict[str, Any]]) -> list[Case]:
    peers = {"cca-zoo script": ("commands:peer", {"job": job})}
    return _job(name, ("commands:ours", {"job": job}), peers, shapes, repeats=0)


_SCIPY: _Call = ("linked:baseline", {})
_RIDGE = {"cca-zoo RidgeCCA": ("zoo", {"estimator": "RidgeCCA", "shrinkage": 0.5})}
_CSV_READERS = {"Polars": "polars", "pandas with PyArrow": "pandas"}
_TALL = _rows(10_007, 1499, columns=(137, 83), dtype="float32")
_WIDE = _columns(3001, 307, 151, lambda width: (width, 61))
_NEW_ROWS = _rows(10_007, 101, columns=(137, 83))
_STUDY = _rows(1999, 211, columns=(19, 13))
_IMAGE: dict[str, Any] = {"row_shape": (19, 23, 3), "batch_size": 37}
_TABLE: dict[str, Any] = {"row_shape": (311,), "batch_size": 101}

# fmt: off
CASES = [
    *_fit("fit", TWO_VIEWS, _TALL),
    *_fit("fit_columns", _RIDGE, _WIDE, shrinkage=0.5, scale=None),
    *(case._replace(ours=case.ours._replace(name="bnn_jax solve", function="wide.solver:ours"))
      for case in _fit("solve", TWO_VIEWS, _TALL)),
    *_linked("fit_sparse", _rows(20_011, 2003, kind="sparse", columns=(701, 293))),
    *_linked("fit_skewed", _rows(20_011, 503, kind="skewed", columns=(47, 29))),
    *_fit("select", RIDGE_SEARCH, [
        {"rows": 53, "columns": (97, 23)},
        {"rows": 199, "columns": (211, 71)},
        {"rows": 1990, "columns": (211, 71)},
    ]),
    *_linked("neighbours", _rows(1999, 401, kind="paired", columns=(37, 19), locality=7),
             "Faiss", "scikit-learn"),
    *_linked("heat", _rows(601, 211, kind="paired", columns=(37, 19), locality="full")),
    *_job("permutations", ("evaluation:our_permutations", {}), _zoo("evaluation:zoo_permutations"),
          _rows(1009, 101, columns=(43, 17))),
    *_job("cross_validate", ("evaluation:our_folds", {}), _zoo("evaluation:zoo_folds"),
          _rows(3001, 307, columns=(67, 29))),
    *_applying("transform", _NEW_ROWS, limit=("applying:products", {})),
    *_applying("score", _NEW_ROWS),
    *_applying("predict", _NEW_ROWS),
    *_applying("match", _rows(2003, 101, columns=(137, 83))),
    *_job("total_correlation", ("evaluation:our_total_correlation", {}),
          _zoo("evaluation:zoo_total_correlation", "estimator", ("CCA", "RidgeCCA")),
          _rows(10_007, 503, columns=(41, 41), dtype="float32")),
    *_job("recall", ("evaluation:our_recall", {}), {"Faiss": ("evaluation:faiss_recall", {})},
          _rows(2003, 211, columns=41)),
    *_job("model_file", ("applying:our_file", {}),
          {"cca-zoo, pickled": ("applying:zoo_pickle", {})}, _WIDE),
    *_reading("csv", "files:table", _CSV_READERS, _rows(10_007, 101, columns=53)),
    *_reading("csv_columns", "files:table", _CSV_READERS, _columns(2003, 211, 151, int)),
    *_reading("idx", "files:images", {"NumPy baseline": "numpy"}, _rows(3001, 307)),
    *_job("report", ("commands:our_report", {}),
          {"Matplotlib baseline": ("commands:peer_report", {})}, _STUDY),
    *_job("import", ("commands:python", {"code": "from bnn_jax import CCA"}),
          {"cca-zoo": ("commands:python", {"code": "from cca_zoo.linear import CCA"})}, [{}], 2),
    *_command("command_fit", "fit", _STUDY),
    *_command("command_embed", "embed", _STUDY[1:2]),
    *_command("command_match", "match", _STUDY),
    *_command("experiment", "test", _STUDY[1:2]),
    *_training("train_images", _rows(1009, 211, **_IMAGE)),
    *_training("train_signals", [{"rows": 1009, "row_shape": (157, 2), "batch_size": 45}]),
    *_training("train_tables", [{"rows": 2003, **_TABLE}]),
    *_training("train_new_rows", [{"rows": 1009, "vary": "rows", **_IMAGE}]),
    *_training("train_new_batch", [{"rows": 1009, "vary": "batch_size", **_IMAGE}], eager=True),
    *_network("embed", "embedding", _rows(2003, 101, row_shape=(19, 23, 3))),
    *_network("decode", "decoding", _rows(1009, 101, row_shape=(24, 16, 3))),
    *_training("network_fit", _rows(2003, 307, **_TABLE), "estimator"),
    *_network("network_transform", "embedding", _rows(2003, 101, row_shape=(311,)), "estimator"),
    *_network("network_file", "saving", [{"row_shape": (311,)}], "estimator"),
]
# fmt: on
