"""The figures of a fit as plain values: the content of `metrics.json`, and of the report."""

from typing import Any

import bnn_jax
from bnn_jax.cli.baseline import LEVEL
from bnn_jax.cli.evaluation import Evaluation
from bnn_jax.cli.matching import DEPTHS
from bnn_jax.cli.methods import Pipeline, Recipe
from bnn_jax.cli.study import Study

FORMAT_VERSION = 1
_CHOSEN = ("shrinkage", "locality", "objective", "epochs", "source")


def findings(
    recipe: Recipe, study: Study, pipeline: Pipeline, evaluation: Evaluation | str
) -> dict[str, Any]:
    """`evaluation` is the reason, where nothing could be held out."""
    estimator, names = pipeline.estimator, [schema.name for schema in study.schemas]
    views = [
        {
            "name": schema.name,
            "rows": len(rows),
            "columns": rows.values.shape[1],
            "id_column": schema.id_column,
            "groups": None if rows.groups is None else len(set(rows.groups)),
            "covariates": {c.name: c.levels and len(c.levels) for c in preparation.covariates},
        }
        for schema, rows, preparation in zip(
            study.schemas, study.views, pipeline.preparations, strict=True
        )
    ]
    tested = not isinstance(evaluation, str)
    return {
        "format_version": FORMAT_VERSION,
        "version": bnn_jax.__version__,
        "method": recipe.method,
        "views": views,
        "correlations": estimator.correlations_.tolist(),
        "held_out": None if isinstance(evaluation, str) else held_out_figures(evaluation, names),
        "untested_because": None if tested else evaluation,
        "chosen": {n: getattr(estimator, f"{n}_") for n in _CHOSEN if hasattr(estimator, f"{n}_")},
        "notes": study.notes,
    }


def held_out_figures(evaluation: Evaluation, names: list[str]) -> dict[str, Any]:
    test = evaluation.significance
    return {
        "correlations": test.correlations.tolist(),
        "baseline": test.baseline.tolist(),
        "p_values": test.p_values.tolist(),
        "total_correlation": float(test.correlations.sum()),
        "real_components": test.n_real,
        "pairs": [
            pair._asdict()
            | {
                "views": [names[d] for d in pair.views],
                "component": pair.component + 1,
                "real": pair.p_value <= LEVEL,
            }
            for pair in test.pairs
        ],
        "rows": evaluation.held_out.n_linked_rows,
        "folds": evaluation.n_folds,
        "matching": [
            {
                "queries": names[each.views[0]],
                "candidates": names[each.views[1]],
                "n_queries": each.n_queries,
                "n_candidates": round(each.n_candidates),
                "depths": list(DEPTHS),
                "found": each.found.tolist(),
                "chance": each.chance.tolist(),
            }
            for each in evaluation.matching
        ],
    }
