"""Our `CCA` and cca-zoo's estimators on row-aligned views, measured alike."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from joblib.externals.loky import get_reusable_executor

from bnn_jax.cdmca.candidates import RIDGES
from bnn_jax.metrics.correlation import per_dimension_correlations
from experiments.benchmarks import linear_inputs
from experiments.benchmarks.case import Work

_CONSTANT = 1e-5


def ours(source: str, size: dict[str, Any], n_components: int, **options: Any) -> Work:
    from bnn_jax import CCA

    return _fitting(CCA(n_components, **options), source, size)


def zoo(
    source: str, size: dict[str, Any], n_components: int, estimator: str, **options: Any
) -> Work:
    from cca_zoo import linear

    return _fitting(getattr(linear, estimator)(n_components, **options), source, size)


def zoo_search(
    source: str,
    size: dict[str, Any],
    n_components: int,
    estimator: str,
    n_jobs: int,
    **options: Any,
) -> Work:
    """Five folds, and one shrinkage for all views from a grid as long as ours."""
    from cca_zoo import linear
    from cca_zoo.model_selection import GridSearchCV

    grid = {"shrinkage": [ridge / (1 + ridge) for ridge in RIDGES]}
    model = getattr(linear, estimator)(n_components, **options)
    search = GridSearchCV(model, grid, cv=5, n_jobs=n_jobs)
    return with_joblib_workers(_fitting(search, source, size))


def with_joblib_workers(work: Work) -> Work:
    """joblib keeps its workers warm between calls, and this process could not end before them."""

    def quality(result: Any) -> Mapping[str, float]:
        get_reusable_executor(reuse=True).shutdown()
        return work.quality(result)

    return work._replace(quality=quality)


def gram(source: str, size: dict[str, Any], n_components: int) -> Work:
    """One symmetric product of the views side by side, which no exact method can avoid."""
    rows = np.hstack(getattr(linear_inputs, source)(**size)[0])
    operations = float(rows.size * rows.shape[1]), rows.dtype.name
    return Work(lambda: rows.T @ rows, lambda _: {}, operations=operations)


def _fitting(model: Any, source: str, size: dict[str, Any]) -> Work:
    train, test = getattr(linear_inputs, source)(**size)

    def quality(fitted: Any) -> dict[str, float]:
        # A component that is constant on the held-out rows, but for rounding, counts 0.
        both = zip(fitted.transform(train), fitted.transform(test), strict=True)
        held_out = [new * (new.std(axis=0) > _CONSTANT * old.std(axis=0)) for old, new in both]
        pairs = itertools.combinations(held_out, 2)
        return {"held_out": float(np.mean([per_dimension_correlations(*p).sum() for p in pairs]))}

    return Work(lambda: model.fit(train), quality)
