"""The solver on rows that are dealt out to devices, on one host or several."""

import functools
from collections.abc import Sequence

import jax
import numpy as np
import numpy.typing as npt
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jax.typing import ArrayLike

from bnn_jax.cdmca.solver import Solution, solve
from bnn_jax.links.graph import Graph


def solve_sharded(
    views: Sequence[npt.ArrayLike],
    graph: Graph,
    n_components: int,
    shrinkage: ArrayLike | Sequence[ArrayLike] = 0.0,
    scale: str | None = "range",
    constraint: str = "degree",
) -> Solution:
    """`solve`, with each device holding a share of the rows, and the moments summed over them.

    Every host passes all the rows, and gets the whole solution. Row counts need not divide evenly.
    """
    mesh = Mesh(np.array(jax.devices()), ("rows",))
    arrays = [np.asarray(view, jax.dtypes.canonicalize_dtype(float)) for view in views]
    shards = [
        jax.device_put(
            np.pad(x, [(0, -len(x) % mesh.size), (0, 0)]),
            NamedSharding(mesh, PartitionSpec("rows")),
        )
        for x in arrays
    ]
    n_rows = tuple(len(x) for x in arrays)
    return solve_padded(mesh, shards, n_rows, graph, n_components, shrinkage, scale, constraint)


@functools.partial(
    jax.jit, static_argnames=("mesh", "n_rows", "n_components", "scale", "constraint")
)
def solve_padded(
    mesh: Mesh,
    shards: Sequence[jax.Array],
    n_rows: tuple[int, ...],
    graph: Graph,
    n_components: int,
    shrinkage: ArrayLike | Sequence[ArrayLike],
    scale: str | None,
    constraint: str,
) -> Solution:
    """The compiled part. Only inside `jit` may an array's rows be dealt out unevenly."""
    views = [x[:n] for x, n in zip(shards, n_rows, strict=True)]
    views = jax.lax.with_sharding_constraint(views, NamedSharding(mesh, PartitionSpec("rows")))
    solution = solve(views, graph, n_components, shrinkage, scale, constraint)
    return jax.lax.with_sharding_constraint(solution, NamedSharding(mesh, PartitionSpec()))
