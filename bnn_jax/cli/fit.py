"""`bnn-jax fit`."""

import dataclasses
import json
import math
from typing import Any

import numpy as np

from bnn_jax.cli.commands import Fit
from bnn_jax.cli.evaluation import N_FOLDS, Evaluation, evaluate
from bnn_jax.cli.findings import findings
from bnn_jax.cli.methods import Pipeline, check_flags_apply, choose_recipe, fit_pipeline
from bnn_jax.cli.output import as_csv, check_writable, component_columns, say, staged
from bnn_jax.cli.stored import MODEL_NAME, Stored, save_pipeline
from bnn_jax.cli.study import Study, read_study
from bnn_jax.flags.typed import as_flagfile
from bnn_jax.reporting.report import ViewPicture, render_report
from bnn_jax.reporting.verdict import verdict

_OUTPUTS = (MODEL_NAME, "metrics.json", "report.html", "loadings.csv", "flags.cfg")
_ENOUGH_FOR_A_NETWORK = 200  # held-out rows


def fit(flags: Fit) -> None:
    if flags.out is None:
        raise ValueError("Give --out=DIR for the results. See bnn-jax fit --help.")
    inputs = [*flags.view, *flags.links, *flags.metadata]
    check_writable([flags.out / name for name in _OUTPUTS], flags.overwrite, inputs)
    study = read_study(flags)
    recipe = choose_recipe(flags, study)
    check_flags_apply(flags, recipe)
    shapes = [
        f"{schema.name} ({len(rows):,} x {rows.values.shape[1]:,})"
        for schema, rows in zip(study.schemas, study.views, strict=True)
    ]
    say([*study.notes, f"Fitting {recipe.method} to {', '.join(shapes)} ..."])
    pipeline = fit_pipeline(recipe, study.schemas, study.views, study.links, flags.seed)
    say(["Testing on held-out rows ..."])
    evaluation: Evaluation | str
    n_folds = _network_folds(study) if recipe.method == "bridge" else N_FOLDS
    try:
        evaluation = evaluate(recipe, study, flags.seed, flags.n_permutations, n_folds)
    except ValueError as error:
        evaluation = str(error)
    figures = findings(recipe, study, pipeline, evaluation)
    flagfile = as_flagfile(dataclasses.replace(flags, out=None, overwrite=False), changed_only=True)
    pictures = _pictures(study, pipeline)
    pairs = None if isinstance(evaluation, str) else _held_out_pairs(evaluation, pictures)
    contents = {
        "metrics.json": (json.dumps(figures, indent=2) + "\n").encode(),
        "report.html": render_report(figures, pictures, pairs, flagfile, flags.label).encode(),
        "loadings.csv": as_csv(_loadings_table(pictures)),
        "flags.cfg": flagfile.encode(),
    }
    with staged(flags.out) as folder:
        save_pipeline(folder / MODEL_NAME, Stored(pipeline, flags.missing == "impute"))
        for name, content in contents.items():
            (folder / name).write_bytes(content)
    print(f"{' '.join(verdict(figures))}\nReport: {flags.out / 'report.html'}")


def _network_folds(study: Study) -> int:
    """A network is slow to fit, but a handful of held-out rows would miss a real relationship."""
    blocks = (study.links or {}).values()
    linked = [int(np.count_nonzero(block.sum(axis))) for block in blocks for axis in (0, 1)]
    n_rows = max(linked, default=len(study.views[0]))
    return min(N_FOLDS, math.ceil(N_FOLDS * _ENOUGH_FOR_A_NETWORK / n_rows))


def _pictures(study: Study, pipeline: Pipeline) -> list[ViewPicture]:
    return [
        ViewPicture(
            schema.name,
            pipeline.estimator.loadings(d),
            rows.ids,
            pipeline.embed(rows, d),
            rows.labels,
        )
        for d, (schema, rows) in enumerate(zip(study.schemas, study.views, strict=True))
    ]


def _held_out_pairs(evaluation: Evaluation, pictures: list[ViewPicture]) -> tuple[list[str], Any]:
    """The first component at the two ends of each held-out link, for the closest two views."""
    d, e = max(evaluation.significance.pairs, key=lambda p: (-p.component, p.correlation)).views
    links, embeddings = evaluation.held_out.graph[d, e], evaluation.held_out.embeddings
    ends = np.c_[embeddings[d][links.left, 0], embeddings[e][links.right, 0]]
    return [pictures[d].name, pictures[e].name], ends


def _loadings_table(pictures: list[ViewPicture]) -> dict[str, np.ndarray]:
    names = [(view.name, column) for view in pictures for column in view.loadings.columns]
    views, columns = np.array(names, object).T
    values = np.vstack([view.loadings.values for view in pictures])
    return {"view": views, "column": columns, **component_columns(values)}
