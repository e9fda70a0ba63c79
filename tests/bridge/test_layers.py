"""The tuned layers against Flax's own, in values and in gradients."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bnn_jax.bridge.conv import BatchLastConv, BatchLastUpConv, conv_by_xla
from bnn_jax.bridge.norm import BatchNormRelu


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def batch_last(function):
    return lambda variables, x: function(variables, x.transpose(3, 1, 2, 0)).transpose(3, 1, 2, 0)


def assert_same_values_and_gradients(ours, theirs, *arguments):
    @jax.jit
    def both(*arguments):
        results = []
        for function in (ours, theirs):
            output, pull_back = jax.vjp(function, *arguments)
            results.append((output, pull_back(normal(2, *output.shape))))
        return results

    for got, expected in zip(*map(jax.tree.leaves, both(*arguments)), strict=True):
        np.testing.assert_allclose(got, expected, atol=2e-5 * np.abs(expected).max() + 1e-6)


pairs = st.tuples(st.integers(1, 4), st.integers(1, 4))


@settings(max_examples=12)
@example((3, 3), (1, 1), "VALID", (10, 10), (23, 9))
@example((3, 3), (1, 1), "SAME", (1, 10), (25, 11))
@example((1, 3), (1, 1), "VALID", (10, 10), (0, 34))
@example((3, 3), (2, 2), "SAME", (32, 17), (4, 3))
@given(
    kernel=pairs,
    strides=st.tuples(st.integers(1, 2), st.integers(1, 2)),
    padding=st.sampled_from(["VALID", "SAME"]),
    channels=st.tuples(st.integers(1, 11), st.integers(1, 7)),
    spare=pairs,
)
def test_convolution_equals_flax(kernel, strides, padding, channels, spare):
    x = normal(0, 5, kernel[0] + spare[0], kernel[1] + spare[1], channels[0])
    variables = {"params": {"kernel": normal(1, *kernel, *channels)}}
    ours = BatchLastConv(channels[1], kernel, strides, padding)
    flax = nn.Conv(channels[1], kernel, strides, padding, use_bias=False)
    assert_same_values_and_gradients(batch_last(ours.apply), flax.apply, variables, x)


def test_transposed_convolution_equals_flax():
    variables = {"params": {"kernel": normal(1, 3, 3, 5, 7)}}
    flax = nn.ConvTranspose(7, (3, 3), (2, 2), use_bias=False)
    ours = batch_last(BatchLastUpConv(7).apply)
    assert_same_values_and_gradients(ours, flax.apply, variables, normal(0, 3, 4, 2, 5))


def test_the_accelerators_convolution_equals_scipy():
    x, kernel = normal(0, 2, 7, 5, 3), normal(1, 3, 3, 2, 1)
    got = conv_by_xla(x, kernel, (1, 1), [(0, 0), (0, 0)])
    expected = scipy.signal.correlate(x, kernel.transpose(2, 0, 1, 3), "valid")
    np.testing.assert_allclose(got, expected, atol=1e-5)


@pytest.mark.parametrize("train", [True, False])
def test_batch_norm_and_relu_equal_flax(train):
    x = 1 + 2 * normal(0, 3, 7, 5, 11)
    params = {"scale": normal(1, 3), "bias": normal(3, 3)}
    stats = {"mean": normal(4, 3), "var": np.exp(normal(5, 3))}

    def ours(params, x):
        variables = {"params": params, "batch_stats": stats}
        return BatchNormRelu().apply(variables, x, train=train, mutable=["batch_stats"])

    def flax(params, x):
        layer = nn.BatchNorm(not train, axis=0, momentum=0.9)
        y, new = layer.apply({"params": params, "batch_stats": stats}, x, mutable=["batch_stats"])
        return nn.relu(y), new

    assert_same_values_and_gradients(lambda *a: ours(*a)[0], lambda *a: flax(*a)[0], params, x)
    for name in stats:
        got, expected = (layer(params, x)[1]["batch_stats"][name] for layer in (ours, flax))
        np.testing.assert_allclose(got, expected, rtol=1e-5)


def test_a_constant_channel_has_finite_gradients():
    x = jnp.full((2, 3, 3, 4), 7.0)
    variables = BatchNormRelu().init(jax.random.key(0), x, train=False)

    def total(x):
        return BatchNormRelu().apply(variables, x, train=True, mutable=["batch_stats"])[0].sum()

    assert np.isfinite(jax.jit(jax.grad(total))(x)).all()
