"""From the flags to a fitted estimator, with the preparation of its rows."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import bnn_jax
from bnn_jax.cli.errors import naming_views
from bnn_jax.cli.options import MethodFlags
from bnn_jax.cli.preparation import Preparation, learn_preparation, prepare
from bnn_jax.cli.rows import Rows
from bnn_jax.cli.study import Schema, Study
from bnn_jax.estimators.plain import PLAIN
from bnn_jax.linalg.arrays import Matrix

_METHODS = {
    "cca": ("CCA", ("shrinkage",)),
    "cdmca": ("CDMCA", ("shrinkage", "locality")),
    "bridge": ("BridgeNetwork", ("locality", "objective", "tower", "epochs")),
}


class Recipe(NamedTuple):
    """What the flags amount to for one study."""

    method: str
    arguments: tuple[tuple[str, Any], ...]


@dataclasses.dataclass(frozen=True)
class Pipeline:
    estimator: Any
    schemas: Sequence[Schema]
    preparations: Sequence[Preparation]

    def inputs(self, rows: Rows, view: int) -> Matrix:
        """Signals and images get their shape back for the network."""
        values, shape = prepare(self.preparations[view], rows), self.schemas[view].row_shape
        is_network = type(self.estimator).__name__ == _METHODS["bridge"][0]
        return values.reshape(-1, *shape) if is_network and len(shape) > 1 else values

    def embed(self, rows: Rows, view: int) -> np.ndarray:
        return self.estimator.transform(self.inputs(rows, view), view=view)


def choose_recipe(flags: MethodFlags, study: Study) -> Recipe:
    method = flags.method if flags.method != "auto" else "cdmca" if study.links else "cca"
    if method == "cca" and study.links:
        raise ValueError("--method=cca pairs rows by id, and takes no --links. Use --method=cdmca.")
    arguments = _given(flags, _METHODS[method][1])
    is_single_column = min(math.prod(schema.row_shape) for schema in study.schemas) == 1
    if flags.n_components or is_single_column:
        arguments["n_components"] = flags.n_components or 1
    return Recipe(method, tuple(arguments.items()))


def check_flags_apply(flags: MethodFlags, recipe: Recipe) -> None:
    for method, (_, names) in _METHODS.items():
        for name in _given(flags, names).keys() - dict(recipe.arguments):
            raise ValueError(f"--{name} is for --method={method}, not {recipe.method}.")


def _given(flags: MethodFlags, names: Sequence[str]) -> dict[str, Any]:
    """The others are left to the estimator's own defaults."""
    return {n: getattr(flags, n) for n in names if getattr(flags, n) != getattr(MethodFlags, n)}


def estimator_class(recipe: Recipe) -> Any:
    """Only the network's imports JAX and scikit-learn."""
    kind = _METHODS[recipe.method][0]
    return PLAIN.get(kind) or getattr(bnn_jax, kind)


def fit_pipeline(
    recipe: Recipe, schemas: Sequence[Schema], views: Sequence[Rows], links: Any, seed: int
) -> Pipeline:
    estimator = estimator_class(recipe)(**dict(recipe.arguments), seed=seed)
    pipeline = Pipeline(estimator, schemas, [learn_preparation(rows) for rows in views])
    inputs = [pipeline.inputs(rows, d) for d, rows in enumerate(views)]
    with naming_views([schema.name for schema in schemas]):
        estimator.fit(inputs, links, groups=[rows.groups for rows in views])
    estimator.feature_names_in_ = [schema.columns for schema in schemas]
    return pipeline
