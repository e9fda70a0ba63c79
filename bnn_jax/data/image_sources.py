"""An image set by its name."""

from pathlib import Path

from bnn_jax.data.idx import load_idx_folder
from bnn_jax.data.images import ImageSet, load_digits
from bnn_jax.data.mnist import load_mnist
from bnn_jax.data.tfds import load_tfds


def load_images(dataset: str, data_dir: Path | None = None) -> ImageSet:
    """Loads "digits", "mnist" or "tfds:NAME"; "auto" is "mnist" with a folder, else "digits".

    For "mnist", `data_dir` is any folder with the four IDX files; without it, MNIST is downloaded.
    """
    if dataset.startswith("tfds:"):
        return load_tfds(dataset.removeprefix("tfds:"), data_dir)
    if dataset not in ("auto", "digits", "mnist"):
        raise ValueError(f"dataset must be auto, digits, mnist or tfds:NAME, not {dataset!r}.")
    if data_dir is None:
        return load_mnist() if dataset == "mnist" else load_digits()
    if dataset == "digits":
        raise ValueError(f"The built-in digits would ignore {data_dir}. Use dataset mnist for it.")
    return load_idx_folder(data_dir)
