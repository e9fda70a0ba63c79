"""What is done with a fitted linear model: `transform`, `score`, `predict`, `match`, saving."""

import pickle
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import bnn_jax
from bnn_jax.metrics.correlation import per_dimension_correlations
from experiments.benchmarks.case import Work
from experiments.benchmarks.wide.inputs import N_COMPONENTS, paired

_FITTED_ROWS, _MATCHES = 1999, 10


def ours(job: str, rows: int, columns: tuple[int, int], dtype: str = "float64") -> Work:
    model, (x, y) = _fitted(bnn_jax.CCA(N_COMPONENTS, shrinkage=0), rows, columns, dtype)
    calls = {
        "transform": lambda: model.transform([x, y]),
        "score": lambda: model.score([x, y]),
        "predict": lambda: model.predict(x),
        "match": lambda: model.match(x, y, _MATCHES)[0],
    }
    width = sum(columns) + (rows if job == "match" else 0)
    operations = 2.0 * rows * width * N_COMPONENTS, "float64"
    return Work(calls[job], _quality(job, y), operations=operations)


def zoo(job: str, rows: int, columns: tuple[int, int], dtype: str = "float64") -> Work:
    from cca_zoo.linear import CCA

    model, (x, y) = _fitted(CCA(N_COMPONENTS), rows, columns, dtype)
    calls = {
        "transform": lambda: model.transform([x, y]),
        "score": lambda: N_COMPONENTS * model.score([x, y]),
        "predict": lambda: model.predict([x, None])[1],
    }
    return Work(_faiss_match(model, x, y) if job == "match" else calls[job], _quality(job, y))


def sklearn_predict(job: str, rows: int, columns: tuple[int, int]) -> Work:
    from sklearn.cross_decomposition import PLSRegression

    train, (x, y) = _split(rows, columns, "float64")
    model = PLSRegression(N_COMPONENTS).fit(*train)
    return Work(lambda: model.predict(x), _quality(job, y))


def products(job: str, rows: int, columns: tuple[int, int], dtype: str = "float64") -> Work:
    """The bare products of `transform`."""
    views = _split(rows, columns, dtype)[1]
    weights = [np.ones((width, N_COMPONENTS), dtype) for width in columns]
    return Work(lambda: [x @ w for x, w in zip(views, weights, strict=True)], lambda _: {})


def our_file(**shape: Any) -> Work:
    def round_trip(model: Any, path: Path) -> Any:
        model.save(path)
        return bnn_jax.load(path)

    return _saving(bnn_jax.CCA(N_COMPONENTS, shrinkage=0.5, scale=None), round_trip, **shape)


def zoo_pickle(**shape: Any) -> Work:
    """With no checksum, and no wait for the disk."""
    from cca_zoo.linear import RidgeCCA

    def round_trip(model: Any, path: Path) -> Any:
        path.write_bytes(pickle.dumps(model, pickle.HIGHEST_PROTOCOL))
        return pickle.loads(path.read_bytes())

    return _saving(RidgeCCA(N_COMPONENTS, shrinkage=0.5), round_trip, **shape)


def _saving(model: Any, round_trip: Callable[[Any, Path], Any], **shape: Any) -> Work:
    (train, test), scratch = paired(**shape), tempfile.TemporaryDirectory()
    model.fit(train)
    return Work(
        lambda: round_trip(model, Path(scratch.name, "model")),
        lambda loaded: _quality("transform", test[1])(loaded.transform(test)),
    )


def _faiss_match(model: Any, x: np.ndarray, y: np.ndarray) -> Callable[[], np.ndarray]:
    """The cosine of the embeddings, by an exact search in float32."""
    import faiss

    def call() -> np.ndarray:
        u, v = (np.ascontiguousarray(z, np.float32) for z in model.transform([x, y]))
        for embedding in (u, v):
            faiss.normalize_L2(embedding)
        return np.asarray(faiss.knn(u, v, _MATCHES, faiss.METRIC_INNER_PRODUCT)[1])

    return call


def _split(rows: int, columns: tuple[int, int], dtype: str) -> tuple[list[Any], list[Any]]:
    views = paired(_FITTED_ROWS + rows, columns, dtype)[0]
    return [view[:_FITTED_ROWS] for view in views], [view[_FITTED_ROWS:] for view in views]


def _fitted(model: Any, rows: int, columns: tuple[int, int], dtype: str) -> tuple[Any, list[Any]]:
    train, new = _split(rows, columns, dtype)
    return model.fit(train), new


def _quality(job: str, y: np.ndarray) -> Callable[[Any], Mapping[str, float]]:
    own = np.arange(len(y))[:, None]
    return {
        "transform": lambda both: {"held_out": per_dimension_correlations(*both).sum()},
        "score": lambda total: {"held_out": total},
        "predict": lambda guess: {"squared_error": np.mean((guess - y) ** 2)},
        "match": lambda best: {"recall_at_10": (best == own).any(axis=1).mean()},
    }[job]
