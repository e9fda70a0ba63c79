"""The JAX solver, which is the function beneath `CCA` for an accelerator."""

from typing import Any

import jax

from bnn_jax.cdmca.solver import solve, transform
from bnn_jax.links import Paired
from bnn_jax.metrics.correlation import per_dimension_correlations
from experiments.benchmarks import linear_inputs
from experiments.benchmarks.case import Work


def ours(source: str, size: dict[str, Any], n_components: int) -> Work:
    train, test = getattr(linear_inputs, source)(**size)
    views, graph = jax.device_put(train), {(0, 1): Paired(len(train[0]))}

    def quality(solution: Any) -> dict[str, float]:
        embeddings = (transform(solution, x, d) for d, x in enumerate(test))
        return {"held_out": per_dimension_correlations(*embeddings).sum()}

    return Work(lambda: jax.block_until_ready(solve(views, graph, n_components)), quality)
