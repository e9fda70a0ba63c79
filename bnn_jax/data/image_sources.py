"""An image set by its name."""

from collections.abc import Callable
from pathlib import Path

from bnn_jax.data.images import ImageSet, load_digits
from bnn_jax.data.mnist import load_mnist
from bnn_jax.data.tfds import load_tfds

# Each takes `data_dir`, and before it the NAME if it has one.
SOURCES: dict[str, Callable[..., ImageSet]] = {
    "digits": load_digits,
    "mnist": load_mnist,
    "tfds:NAME": load_tfds,
}


def load_images(dataset: str, data_dir: Path | None = None) -> ImageSet:
    """One of `SOURCES`; "auto" is "mnist" with a folder, and "digits" without."""
    if dataset == "auto":
        dataset = "digits" if data_dir is None else "mnist"
    family, *name = dataset.split(":", 1)
    load = SOURCES.get(f"{family}:NAME" if name else family)
    if load is None:
        raise ValueError(f"dataset must be auto or one of {', '.join(SOURCES)}, not {dataset!r}.")
    return load(*name, data_dir)
