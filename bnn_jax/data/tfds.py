"""Image sets from tensorflow-datasets, read without TensorFlow where they are already prepared."""

from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from bnn_jax.data.images import Images, ImageSet, check_size, from_integers


def load_tfds(name: str, data_dir: Path | None = None) -> ImageSet:
    """Reads the first image feature and the first label, in the library's (shuffled) order.

    The test images are the "test" split, else "validation", else the last fifth of "train".
    """
    import tensorflow_datasets as tfds  # slow to import, and not installable everywhere

    try:
        # Without the format, a `data_dir` selects TFRecord, which only TensorFlow reads.
        sources = tfds.data_source(
            name, data_dir=data_dir, builder_kwargs={"file_format": "array_record"}
        )
    except ImportError as error:
        raise ValueError(
            f"tensorflow-datasets needs the package {error.name} to prepare {name}. Install it "
            "for the first run, or give a --data_dir in which the set is prepared as array_record."
        ) from error
    except Exception as error:  # its errors have no common base, and span many lines
        reason = str(error).strip().partition("\n")[0]
        raise ValueError(f"tensorflow-datasets could not load {name}: {reason}") from error
    if "train" not in sources:
        raise ValueError(f"{name} has no train split, only {', '.join(sources)}.")
    features = sources["train"].dataset_info.features
    image, label = (
        next(
            (
                key
                for key in sorted(features, key=lambda key: key != usual)
                if isinstance(features[key], kind)
            ),
            None,
        )
        for usual, kind in [("image", tfds.features.Image), ("label", tfds.features.ClassLabel)]
    )
    if image is None:
        raise ValueError(f"{name} is not an image set: its features are {', '.join(features)}.")
    train = sources["train"]
    test = next((sources[split] for split in ("test", "validation") if split in sources), None)
    cut = len(train) if test is not None else len(train) - len(train) // 5
    parts = [(train, range(cut))]
    parts.append((train, range(cut, len(train))) if test is None else (test, range(len(test))))
    shape = train[0][image].shape
    for _, rows in parts:
        check_size(name, len(rows), shape)
    return ImageSet(*(_read(name, source, rows, image, label, shape) for source, rows in parts))


def _read(
    name: str, source: Any, rows: range, image: str, label: str | None, shape: tuple[int, ...]
) -> Images:
    pixels, labels = [], []
    for row in tqdm(rows, f"Reading {name}", unit="image", leave=False, delay=1):
        example = source[row]
        pixels.append(_resized(example[image], shape))
        labels.append(example[label] if label else -1)
    stacked = np.stack(pixels)
    white = np.iinfo(stacked.dtype).max if stacked.dtype.kind == "u" else 1
    return from_integers(stacked, np.array(labels) if label else None, white)


def _resized(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Where a set's images differ in size, all take the size of the first training image."""
    if pixels.shape == shape:
        return pixels
    from scipy import ndimage

    return ndimage.zoom(pixels, np.divide(shape, pixels.shape), order=1)
