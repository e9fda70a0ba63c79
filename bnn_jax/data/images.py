"""Labelled image sets, and their halves as two views."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

# As float32, on the host and on two devices, this many pixel values take 6 GB.
MAX_PIXEL_VALUES = 2**29
_MIN_IMAGES = 20
_MAX_VALIDATION_ROWS = 5000


class Images(NamedTuple):
    pixels: np.ndarray  # (rows, height, width, channels), float32 from 0 to 1
    labels: np.ndarray | None  # (rows,)


class ImageSet(NamedTuple):
    train: Images
    test: Images


def check_size(name: str, n_images: int, image_shape: tuple[int, ...]) -> None:
    """Refuses a part of an image set that cannot be used, before it is read."""
    size = " x ".join(map(str, image_shape))
    if n_images * math.prod(image_shape) > MAX_PIXEL_VALUES:
        raise ValueError(
            f"{name} has {n_images:,} images of {size}, past the limit of {MAX_PIXEL_VALUES:,} "
            "pixel values. Use fewer or smaller images."
        )
    if n_images < _MIN_IMAGES or image_shape[0] < 1 or image_shape[1] < 2:
        raise ValueError(
            f"{name} has {n_images} images of {size}, but at least {_MIN_IMAGES} are needed, each "
            "two pixels wide or more."
        )


def from_integers(pixels: np.ndarray, labels: np.ndarray | None, white: int = 255) -> Images:
    """Scales (rows, height, width[, channels]) so that `white` becomes 1."""
    scaled = np.divide(pixels, white, dtype=np.float32)
    return Images(scaled.reshape(*pixels.shape[:3], -1), labels)


def halves(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The left and right halves. The middle column of an odd width belongs to neither."""
    width = pixels.shape[2] // 2
    return pixels[:, :, :width], pixels[:, :, -width:]


def validation_split(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The training rows to fit on, shuffled, and a tenth of them (5,000 at most) to hold out."""
    # NumPy promises that RandomState's stream never changes; saved runs depend on this split.
    order = np.random.RandomState(0).permutation(n_rows)
    validation, fit = np.split(order, [min(n_rows // 10, _MAX_VALIDATION_ROWS)])
    return fit, validation


def load_digits(data_dir: Path | None = None) -> ImageSet:
    """scikit-learn's 1,797 digits of 8 x 8 (Alpaydin and Kaynak, UCI); a fifth are test images."""
    if data_dir is not None:
        raise ValueError(f"The built-in digits would ignore {data_dir}. Use dataset mnist for it.")
    from sklearn import datasets  # slow to import, and only this set needs it

    digits = datasets.load_digits()
    is_test = np.arange(len(digits.images)) % 5 == 4
    return ImageSet(
        *(
            from_integers(digits.images[rows], digits.target[rows], 16)
            for rows in (~is_test, is_test)
        )
    )
