"""Through the real library, with builders that need no network."""

import io

import numpy as np
import pytest
from PIL import Image

from bnn_jax.data.image_sources import load_images

pytest.importorskip("array_record")
tfds = pytest.importorskip("tensorflow_datasets")


def png(shade, height=6):
    file = io.BytesIO()
    Image.new("RGB", (8, height), (shade, 0, 255)).save(file, "PNG")
    file.seek(0)
    return file


class Shades(tfds.core.GeneratorBasedBuilder):
    VERSION = tfds.core.Version("1.0.0")

    def _info(self):
        features = {
            "coarse": tfds.features.ClassLabel(num_classes=2),
            "label": tfds.features.ClassLabel(num_classes=200),
            "picture": tfds.features.Image(shape=(None, 8, 3)),
        }
        return tfds.core.DatasetInfo(builder=self, features=tfds.features.FeaturesDict(features))

    def _split_generators(self, dl_manager):
        return {
            "train": self._generate_examples(range(30)),
            "test": self._generate_examples(range(30, 51)),
        }

    def _generate_examples(self, shades):
        for shade in shades:
            yield (
                shade,
                {"picture": png(shade, 6 if shade < 40 else 9), "label": shade, "coarse": 0},
            )


class ShadesUnsplit(Shades):
    def _split_generators(self, dl_manager):
        return {"train": self._generate_examples(range(100))}


def test_images_keep_their_labels_and_take_one_size(tmp_path):
    for _ in ("prepared", "read again"):
        train, test = load_images("tfds:shades", tmp_path)
        assert (train.pixels.shape, test.pixels.shape) == ((30, 6, 8, 3), (21, 6, 8, 3))
        assert sorted(test.labels) == list(range(30, 51))
        for part in (train, test):
            np.testing.assert_allclose(part.pixels[:, 3, 4, 0] * 255, part.labels, atol=1e-3)


def test_without_a_test_split_a_fifth_is_held_out(tmp_path):
    train, test = load_images("tfds:shades_unsplit", tmp_path)
    assert len(test.labels) == 20
    assert sorted([*train.labels, *test.labels]) == list(range(100))
