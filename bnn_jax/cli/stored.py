"""What `fit` adds to the model file, so that new tables are read as the fitted ones were.

docs/command-line.md is its specification. Every later release must read what this one writes.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bnn_jax.cli.methods import Pipeline
from bnn_jax.cli.preparation import Covariate, Preparation
from bnn_jax.cli.study import Schema
from bnn_jax.estimators.loading import estimator_in
from bnn_jax.estimators.model_file import ModelFileError, read_model_file, write_model_file
from bnn_jax.estimators.plain import PLAIN

MODEL_NAME = "model.safetensors"
TABLES_VERSION = 1


class Stored(NamedTuple):
    pipeline: Pipeline
    imputes: bool


def save_pipeline(path: Path, stored: Stored) -> None:
    """The estimator's own file with more in it, so that `bnn_jax.load` opens it too."""
    pipeline, views, arrays = stored.pipeline, [], dict[str, np.ndarray]()
    for d, (schema, own) in enumerate(zip(pipeline.schemas, pipeline.preparations, strict=True)):
        views.append(schema._asdict() | {"covariates": [c._asdict() for c in own.covariates]})
        arrays |= {f"tables.{d}.means": own.means, f"tables.{d}.effects": own.effects}
    tables = {"version": TABLES_VERSION, "imputes": stored.imputes, "views": views}
    pipeline.estimator.save(path)
    file = read_model_file(path)
    header = file.header | {"tables": tables}
    write_model_file(path, file._replace(header=header, arrays={**file.arrays, **arrays}))


def load_pipeline(given: Path) -> Stored:
    path = given / MODEL_NAME if given.is_dir() else given
    if not path.is_file():
        raise ValueError(f"There is no model at {path}. --model is the --out of bnn-jax fit.")
    file = read_model_file(path)
    plain = PLAIN.get(file.kind)
    estimator = plain.from_model_file(file) if plain else estimator_in(file, path)
    if "tables" not in file.header:
        return Stored(_bare_pipeline(estimator), imputes=False)
    tables = file.header["tables"]
    if tables["version"] > TABLES_VERSION:
        raise ModelFileError(f"{path} was written by a newer bnn_jax. Upgrade bnn_jax.")
    schemas = [Schema(*(view[field] for field in Schema._fields)) for view in tables["views"]]
    preparations = [
        Preparation(
            [Covariate(**covariate) for covariate in view["covariates"]],
            file.arrays[f"tables.{d}.means"],
            file.arrays[f"tables.{d}.effects"],
        )
        for d, view in enumerate(tables["views"])
    ]
    return Stored(Pipeline(estimator, schemas, preparations), tables["imputes"])


def _bare_pipeline(estimator: Any) -> Pipeline:
    """For a model that was saved from Python: its views are numbered, and it has no means."""
    schemas, preparations = [], []
    for d, names in enumerate(estimator.feature_names_in_):
        width = len(estimator.loadings(d).values)
        schemas.append(Schema(str(d), names, (width,), None, False))
        preparations.append(Preparation([], np.full(width, np.nan), np.zeros((0, width))))
    return Pipeline(estimator, schemas, preparations)
