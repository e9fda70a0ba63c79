"""Batch normalisation and ReLU as one layer, equal to Flax's but with a cheaper gradient."""

import flax.linen as nn
import jax
import jax.numpy as jnp

# Flax's default of 0.99 leaves stale statistics after a run of a few hundred steps.
MOMENTUM = 0.9
EPSILON = 1e-5  # Flax's
_PER_CHANNEL = (1, 2, 3)


class BatchNormRelu(nn.Module):
    """`relu(nn.BatchNorm(axis=0)(x))`, with its variables, on (channels, height, width, batch).

    Statistics are float32 whatever `x` is.
    """

    @nn.compact
    def __call__(self, x: jax.Array, *, train: bool) -> jax.Array:
        like = (len(x),), jnp.float32
        scale = self.param("scale", nn.initializers.ones, *like)
        bias = self.param("bias", nn.initializers.zeros, *like)
        running_mean = self.variable("batch_stats", "mean", jnp.zeros, *like)
        running_var = self.variable("batch_stats", "var", jnp.ones, *like)
        wide = x.astype(jnp.float32)
        if not train:
            return _normalise(wide, running_mean.value, running_var.value, scale, bias).astype(
                x.dtype
            )
        fixed = jax.lax.stop_gradient(wide)
        mean = fixed.mean(_PER_CHANNEL)
        var = jnp.maximum(jnp.square(fixed).mean(_PER_CHANNEL) - jnp.square(mean), 0)
        if not self.is_initializing():
            running_mean.value = MOMENTUM * running_mean.value + (1 - MOMENTUM) * mean
            running_var.value = MOMENTUM * running_var.value + (1 - MOMENTUM) * var
        return _normalise_by_own_moments(wide, mean, var, scale, bias).astype(x.dtype)


def _normalise(
    x: jax.Array, mean: jax.Array, var: jax.Array, scale: jax.Array, bias: jax.Array
) -> jax.Array:
    gain = scale * jax.lax.rsqrt(var + EPSILON)
    return nn.relu(x * _column(gain) + _column(bias - mean * gain))


def _column(per_channel: jax.Array) -> jax.Array:
    return per_channel[:, None, None, None]


def _backward(inputs: tuple[jax.Array, ...], cotangent: jax.Array) -> tuple[jax.Array | None, ...]:
    """Two sums and one pass over the activations, where automatic differentiation takes six.

    The paths through the mean and the variance are included in the gradient of `x`.
    """
    x, mean, var, scale, _ = inputs
    active = jnp.where(_normalise(*inputs) > 0, cotangent, 0)
    inverse_std, count = jax.lax.rsqrt(var + EPSILON), x[0].size
    bias_gradient = active.sum(_PER_CHANNEL)
    scale_gradient = ((active * x).sum(_PER_CHANNEL) - mean * bias_gradient) * inverse_std
    gain = scale * inverse_std
    slope = -gain * inverse_std * scale_gradient / count
    offset = -gain * bias_gradient / count - slope * mean
    x_gradient = active * _column(gain) + x * _column(slope) + _column(offset)
    return x_gradient, None, None, scale_gradient, bias_gradient


_normalise_by_own_moments = jax.custom_vjp(_normalise)
_normalise_by_own_moments.defvjp(lambda *inputs: (_normalise(*inputs), inputs), _backward)
