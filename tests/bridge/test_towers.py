import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.sparse

from bnn_jax.bridge.embed import embed
from bnn_jax.bridge.towers import ConvTower, DenseTower


def initialised(tower, row_shape):
    """Variables with random values, so that no zero bias or unit scale hides a mistake."""
    init = functools.partial(tower.init, train=False)
    shapes = jax.eval_shape(init, jax.random.key(0), jnp.zeros((1, *row_shape)))
    rng = np.random.default_rng(0)
    variables = jax.tree.map(lambda s: 0.3 * rng.normal(size=s.shape).astype(s.dtype), shapes)
    return variables | {"batch_stats": jax.tree.map(np.exp, variables.get("batch_stats", {}))}


def rows(*shape):
    return np.random.default_rng(1).random(shape, np.float32)


def paper_tower_in_plain_flax(variables, x):
    params, stats = variables["params"], variables["batch_stats"]
    for layer in range(3):
        kernel = params[f"BatchLastConv_{layer}"]["kernel"]
        kernel = kernel[0] if x.ndim == 3 else kernel
        conv = nn.Conv(10, (3,) * (x.ndim - 2), padding="VALID", use_bias=False)
        x = conv.apply({"params": {"kernel": kernel}}, x)
        norm = {
            "params": params[f"BatchNormRelu_{layer}"],
            "batch_stats": stats[f"BatchNormRelu_{layer}"],
        }
        x = nn.relu(nn.BatchNorm(False).apply(norm, x, mutable=["batch_stats"])[0])
    flat = jnp.moveaxis(x, -1, 1).reshape(len(x), -1)
    return nn.sigmoid(flat @ params["output"]["kernel"].T + params["output"]["bias"])


@pytest.mark.parametrize("row_shape", [(28, 14, 1), (9, 11, 3), (37, 2)])
def test_the_convolutional_tower_is_the_papers(row_shape):
    tower, x = ConvTower(output_norm=False), rows(7, *row_shape)
    variables = initialised(tower, row_shape)
    apply = jax.jit(functools.partial(tower.apply, train=True, mutable=["batch_stats"]))
    got, expected = apply(variables, x)[0], jax.jit(paper_tower_in_plain_flax)(variables, x)
    np.testing.assert_allclose(got, expected, atol=2e-5)


def test_a_tower_for_mnist_has_about_1e5_parameters():
    params = initialised(ConvTower(output_norm=False), (28, 14, 1))["params"]
    convolutions, norms, output = 90 + 2 * 900, 3 * 20, (22 * 8 * 10 + 1) * 50
    assert sum(leaf.size for leaf in jax.tree.leaves(params)) == convolutions + norms + output


def test_a_view_too_small_for_valid_padding_is_named():
    with pytest.raises(ValueError, match=r"\(8, 4, 1\) are too small"):
        initialised(ConvTower(), (8, 4, 1))


@pytest.mark.parametrize("tower", [ConvTower(5, (4,)), DenseTower(5, (6, 7))])
def test_a_rows_embedding_does_not_depend_on_its_batch(tower, compilations):
    x, variables = rows(513, 300), initialised(tower, (300,))
    everything = embed(tower, variables, x)
    compilations.clear()
    assert everything.shape == (513, 5)
    np.testing.assert_allclose(embed(tower, variables, x[-1:]), everything[-1:], atol=1e-5)
    assert embed(tower, variables, x[:0]).shape == (0, 5)
    assert not compilations


@pytest.mark.parametrize(
    "tower", [ConvTower(5, (4, 4), output_norm=False), DenseTower(5, (6,), False)]
)
def test_bfloat16_towers_give_nearly_the_same_float32_outputs(tower):
    x, variables = rows(9, 6, 6, 1), initialised(tower, (6, 6, 1))
    exact, rounded = (
        embed(tower.clone(dtype=t), variables, x) for t in (jnp.float32, jnp.bfloat16)
    )
    assert rounded.dtype == np.float32
    assert 0 < np.abs(rounded - exact).max() < 0.02


@pytest.mark.parametrize(
    "tower",
    [
        DenseTower(5, (6, 7), dropout=0.5),
        DenseTower(5, (6,), output_norm=False),
        DenseTower(5, (), sigmoid=False),
        ConvTower(5, (2,)),
    ],
)
def test_embed_equals_the_tower_on_dense_and_sparse_rows(tower):
    x, variables = rows(4099, 300) - 0.5, initialised(tower, (300,))
    expected = jax.jit(functools.partial(tower.apply, train=False))(variables, x)
    for given in (x.astype(float), scipy.sparse.coo_array(x)):
        np.testing.assert_allclose(embed(tower, variables, given), expected, atol=1e-4)
