"""The permutation test, cross-validation and the metrics, beside cca-zoo and Faiss."""

from typing import Any

import numpy as np

from bnn_jax import CCA
from bnn_jax.metrics.correlation import held_out_correlations
from bnn_jax.metrics.retrieval import recall_at_k
from experiments.benchmarks.case import Work
from experiments.benchmarks.linear_sides import with_joblib_workers
from experiments.benchmarks.wide.inputs import N_COMPONENTS, paired

_PERMUTATIONS = 99


def our_permutations(**shape: Any) -> Work:
    views, model = paired(**shape)[0], CCA(N_COMPONENTS, shrinkage=0)
    return Work(lambda: model.permutation_test(views, n_permutations=_PERMUTATIONS), _first_p)


def zoo_permutations(n_jobs: int, **shape: Any) -> Work:
    from cca_zoo import linear, model_selection

    views, model = paired(**shape)[0], linear.RidgeCCA(N_COMPONENTS, shrinkage=1e-6)
    test: Any = model_selection.permutation_test_significance
    return with_joblib_workers(
        Work(lambda: test(model, views, _PERMUTATIONS, 0, n_jobs).p_values, _first_p)
    )


def our_folds(**shape: Any) -> Work:
    views, model = paired(**shape)[0], CCA(N_COMPONENTS, shrinkage=0)
    return Work(lambda: model.cross_validate(views).sum(), _held_out)


def zoo_folds(n_jobs: int, **shape: Any) -> Work:
    from cca_zoo import linear, model_selection

    views, model = paired(**shape)[0], linear.RidgeCCA(N_COMPONENTS, shrinkage=1e-6)
    scores: Any = model_selection.cross_val_score
    return with_joblib_workers(
        Work(lambda: N_COMPONENTS * scores(model, views, cv=5, n_jobs=n_jobs).mean(), _held_out)
    )


def our_total_correlation(**shape: Any) -> Work:
    train, test = paired(**shape)
    return Work(lambda: held_out_correlations(*train, *test).sum(), _held_out)


def zoo_total_correlation(estimator: str, **shape: Any) -> Work:
    from cca_zoo import linear

    train, test = paired(**shape)
    size = min(shape["columns"])
    model = getattr(linear, estimator)(size)
    return Work(lambda: size * model.fit(train).score(test), _held_out)


def our_recall(**shape: Any) -> Work:
    queries, candidates = _noisy_copies(**shape)
    operations = 2.0 * len(queries) * candidates.size, "float32"
    return Work(lambda: recall_at_k(queries, candidates)[10], _recall, operations=operations)


def faiss_recall(**shape: Any) -> Work:
    import faiss

    queries, candidates = _noisy_copies(**shape)
    own = np.arange(len(queries))[:, None]
    return Work(
        lambda: np.equal(faiss.knn(queries, candidates, 10)[1], own).sum() / len(own), _recall
    )


def _noisy_copies(rows: int, columns: int) -> np.ndarray:
    shared, *own = np.random.default_rng(0).standard_normal((3, rows, columns), np.float32)
    return shared + np.array(own)


def _first_p(p_values: np.ndarray) -> dict[str, float]:
    return {"first_p_value": p_values[0]}


def _held_out(total: float) -> dict[str, float]:
    return {"held_out": total}


def _recall(share: float) -> dict[str, float]:
    return {"recall_at_10": share}
