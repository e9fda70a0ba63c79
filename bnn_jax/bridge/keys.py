"""A run's random streams. Each follows from its key and a counter, so resuming is exact."""

import functools
from typing import NamedTuple

import jax

# For programs that take longer to optimise than to run.
quick_jit = functools.partial(jax.jit, compiler_options={"xla_backend_optimization_level": 0})
_WEIGHTS, _EPOCHS, _STEPS = range(3)


class EpochKeys(NamedTuple):
    positives: jax.Array
    negatives: jax.Array
    steps: jax.Array  # as key data; the same in every epoch, since steps fold in their number


def weights_key(key: jax.Array, view: jax.Array | int) -> jax.Array:
    return jax.random.fold_in(jax.random.split(key, 3)[_WEIGHTS], view)


@quick_jit
def epoch_keys(key: jax.Array, epoch: int) -> EpochKeys:
    streams = jax.random.split(key, 3)
    positives, negatives = jax.random.split(jax.random.fold_in(streams[_EPOCHS], epoch))
    return EpochKeys(positives, negatives, jax.random.key_data(streams[_STEPS]))
