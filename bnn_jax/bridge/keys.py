"""A run's random streams. Each follows from its key and a counter, so resuming is exact."""

import functools

import jax
import numpy as np

# For programs that take longer to optimise than to run.
quick_jit = functools.partial(jax.jit, compiler_options={"xla_backend_optimization_level": 0})
# Every derivation that is compiled costs some 50 ms, so the host makes all keys with this one.
child = quick_jit(jax.random.fold_in)
_WEIGHTS, _EPOCHS, _STEPS = range(3)


def weights_key(key: jax.Array, view: int) -> jax.Array:
    return child(child(key, _WEIGHTS), view)


def epoch_key(key: jax.Array, epoch: int) -> jax.Array:
    return child(child(key, _EPOCHS), epoch)


def steps_key_data(key: jax.Array) -> np.ndarray:
    """For a key of JAX's default kind, whichever kind this one is."""
    words = jax.random.key_data(jax.random.key(0)).shape
    return np.resize(np.asarray(jax.random.key_data(child(key, _STEPS))), words)
