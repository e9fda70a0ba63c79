import flax.linen as nn
import jax
import numpy as np

from bnn_jax.bridge.histogram import HistogramTower
from bnn_jax.bridge.shifts import ShiftedHalves
from bnn_jax.data.images import halves

KEY = jax.random.key(0)


def test_both_halves_are_cut_from_one_shifted_image_until_shifts_stop():
    images = np.random.default_rng(0).random((90, 5, 6, 2), np.float32)
    shifted = jax.jit(ShiftedHalves(1, until=0.5).__call__)
    framed, rows = np.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)], "edge"), [np.arange(90)] * 2
    early, late = (np.concatenate(shifted(KEY, p, halves(images), rows), 2) for p in (0.4, 0.6))
    fits = [(framed[:, y : y + 5, x : x + 6] == early).all((1, 2, 3)) for y, x in np.ndindex(3, 3)]
    assert np.any(fits, axis=0).all() and np.any(fits, axis=1).all()
    np.testing.assert_array_equal(late, images)


def test_the_histogram_tower_counts_each_grey_level():
    class Identity(nn.Module):
        def __call__(self, x, *, train):
            return x

    levels = np.random.default_rng(0).integers(0, 256, (3, 9, 7, 1))
    variables = {
        "params": {
            "Dense_0": {"kernel": np.eye(256)},
            "BatchNorm_0": {"scale": np.ones(256), "bias": np.zeros(256)},
        },
        "batch_stats": {"BatchNorm_0": {"mean": np.zeros(256), "var": np.ones(256)}},
    }
    seen = jax.jit(lambda x: HistogramTower(Identity()).apply(variables, x, train=False))(
        levels / 255
    )
    counts = [np.bincount(image.ravel(), minlength=256) for image in levels]
    np.testing.assert_allclose(seen[:, 63:], np.log1p(counts), rtol=1e-4)
