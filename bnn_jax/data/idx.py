"""Folders of four IDX files: MNIST, Fashion-MNIST, KMNIST and their like."""

import math
import re
import struct
from pathlib import Path

import numpy as np
from isal import igzip, isal_zlib

from bnn_jax.data.images import MAX_PIXEL_VALUES, Images, ImageSet, check_size, from_integers

FILE_NAMES = (
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
)
# Copies in the wild write "images.idx3", and EMNIST and QMNIST add a prefix and "test".
_FILE_NAME = re.compile(
    r"(?!\.)(?:.*[-_])?(train|t10k|test)[-_.](images[-_.]idx3|labels[-_.]idx1)[-_.]ubyte(\.gz)?"
)


def load_idx_folder(folder: Path) -> ImageSet:
    """Reads the four files, gzipped or not."""
    paths = _find_files(folder)
    train, test = _read_part(*paths[:2]), _read_part(*paths[2:])
    if train.pixels.shape[1:] != test.pixels.shape[1:]:
        raise ValueError(
            f"{paths[0]} holds images of {train.pixels.shape[1:3]}, but {paths[2]} holds images "
            f"of {test.pixels.shape[1:3]}. They are not from one data set."
        )
    return ImageSet(train, test)


def read_idx(path: Path, n_axes: int) -> np.ndarray:
    """One file of unsigned bytes with `n_axes` axes."""
    with path.open("rb") as raw:
        # Browsers unpack a download and keep its name, so the name says nothing.
        file = igzip.IGzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        try:
            header = file.read(4 + 4 * n_axes)
            if header[:4] != bytes([0, 0, 8, n_axes]) or len(header) < 4 + 4 * n_axes:
                raise ValueError(
                    f"{path} is not an IDX file of {'labels' if n_axes == 1 else 'images'}: it "
                    f"starts with {header[:12]!r}. Replace it."
                )
            shape = struct.unpack(f">{n_axes}I", header[4:])
            if n_axes > 1:
                check_size(str(path), shape[0], shape[1:])
            size = math.prod(shape)
            body = file.read(min(size, MAX_PIXEL_VALUES) + 1)
        except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
            raise ValueError(f"{path} is truncated or damaged ({error}). Replace it.") from None
    if len(body) != size:
        fault = f"is truncated after {len(body):,}" if len(body) < size else "holds more"
        raise ValueError(f"{path} promises {size:,} values, but {fault}. Replace it.")
    return np.frombuffer(body, np.uint8).reshape(shape)


def _read_part(images_path: Path, labels_path: Path) -> Images:
    pixels, labels = read_idx(images_path, 3), read_idx(labels_path, 1)
    if len(pixels) != len(labels):
        raise ValueError(
            f"{images_path} has {len(pixels):,} images, but {labels_path} has {len(labels):,} "
            "labels. They do not belong together."
        )
    return from_integers(pixels, labels)


def _find_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. It should hold {', '.join(FILE_NAMES)}.")
    found: dict[str, list[Path]] = {name: [] for name in FILE_NAMES}
    for path in sorted(folder.iterdir()):
        match = _FILE_NAME.fullmatch(path.name.lower())
        if match and path.is_file():
            is_test, is_labels = match[1] != "train", match[2].startswith("labels")
            found[FILE_NAMES[2 * is_test + is_labels]].append(path)
    if missing := [name for name, paths in found.items() if not paths]:
        raise ValueError(f"{folder} lacks {', '.join(missing)} (gzipped or not).")
    for paths in found.values():
        if len({re.split("train|t10k|test", path.name.lower())[0] for path in paths}) > 1:
            names = ", ".join(path.name for path in paths)
            raise ValueError(f"{folder} holds several data sets ({names}). Keep one per folder.")
    return [paths[0] for paths in found.values()]
