"""Optimisers and schedules, from optax."""

import jax
import jax.numpy as jnp
import optax

from bnn_jax.bridge.config import TrainConfig

_OPTIMIZERS = {
    "adam": lambda rate, decay: optax.adamw(rate, weight_decay=decay),
    "sgd": lambda rate, decay: optax.chain(optax.add_decayed_weights(decay), optax.sgd(rate)),
}


def make_optimizer(
    config: TrainConfig, progress: jax.Array | float
) -> optax.GradientTransformation:
    """The optimiser at `progress`, the share of the run that is done.

    The schedule runs over that share and not over steps, so the length of a run is not compiled in.
    """
    rate = config.learning_rate
    if config.schedule == "cosine":
        climb = jnp.minimum(progress / jnp.maximum(config.warmup, 1e-9), 1)
        descent = jnp.maximum(progress - config.warmup, 0) / (1 - config.warmup)
        rate = optax.cosine_decay_schedule(rate, decay_steps=1)(descent) * climb
    return _OPTIMIZERS[config.optimizer](rate, config.weight_decay)
