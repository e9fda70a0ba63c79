import jax
import numpy as np
import pytest

from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.decoders import Autoencoder, ConvDecoder, DenseDecoder, decode
from bnn_jax.bridge.embed import embed
from bnn_jax.bridge.objectives import OBJECTIVES
from bnn_jax.bridge.problem import make_problem
from bnn_jax.bridge.towers import DenseTower
from bnn_jax.bridge.training import train

KEY = jax.random.key(0)
CONFIG = TrainConfig(OBJECTIVES["bridge_reconstruction"](), 100, batch_size=16, weight_decay=0)


def test_the_convolutional_decoder_has_the_papers_layers():
    output, variables = jax.eval_shape(
        ConvDecoder((28, 14, 1)).init_with_output, KEY, np.ones((3, 50), np.float32)
    )
    kernels = {layer["kernel"].shape for layer in variables["params"].values() if "kernel" in layer}
    assert kernels == {(50, 64), (3, 3, 8, 8), (3, 3, 8, 16), (3, 3, 16, 32), (3, 3, 32, 1)}
    assert output.shape == (3, 28, 14, 1)


@pytest.mark.parametrize("shape", [(5, 3, 3), (1, 1, 1), (33, 16, 2)])
def test_it_fits_any_image(shape):
    output, _ = jax.eval_shape(ConvDecoder(shape).init_with_output, KEY, np.ones((2, 4)))
    assert output.shape == (2, *shape)


def test_a_vector_view_is_decoded_from_the_other_on_unseen_rows(problem):
    views = [view.reshape(67, -1)[:, :n] for view, n in zip(problem.views, (11, 7), strict=True)]
    towers = [Autoencoder(DenseTower(6, (16,)), DenseDecoder(v.shape[1:], (16,))) for v in views]
    left, right = train(KEY, towers, CONFIG, make_problem([v[:50] for v in views])).state
    decoded = decode(towers[1], right.variables, embed(towers[0], left.variables, views[0][50:]))
    assert np.mean((decoded - views[1][50:]) ** 2) < 0.3 * views[1][50:].var(axis=0).mean()


def test_towers_without_decoders_are_refused(towers, problem):
    with pytest.raises(ValueError, match="decode method"):
        train(KEY, towers, CONFIG, problem)
