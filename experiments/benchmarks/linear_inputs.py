"""The row-aligned inputs of the linear benchmarks, as (training views, held-out views)."""

import numpy as np

from bnn_jax.data.image_sources import load_images
from bnn_jax.data.images import halves
from bnn_jax.data.mfeat import VIEWS, load_mfeat
from experiments.benchmarks.case import data_folder

Split = tuple[list[np.ndarray], list[np.ndarray]]


def mnist(dtype: str = "float32", rows: int | None = None) -> Split:
    """Left and right halves, with pixels from 0 to 1."""
    images = load_images("mnist", data_folder("mnist"))
    train, test = (
        [half.reshape(len(half), -1).astype(dtype) for half in halves(pixels)]
        for pixels in (images.train.pixels[:rows], images.test.pixels)
    )
    return train, test


def mfeat(names: tuple[str, ...] = VIEWS) -> Split:
    return _standardised_split(load_mfeat(data_folder("mfeat"), names)[0], 1600)


def factors(rows: int, columns: tuple[int, ...], noise: float, dtype: str = "float64") -> Split:
    """Ten shared factors in noise."""
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(rows + 300, 10))
    views = [rng.normal(shared @ rng.normal(size=(10, p)), noise) for p in columns]
    train, test = (
        [x.astype(dtype, copy=False) for x in p] for p in _standardised_split(views, rows)
    )
    return train, test


def _standardised_split(views: list[np.ndarray], n_train: int) -> Split:
    """Standardised beforehand, and off the clock, because the peer does not scale columns."""
    train, test = np.split(np.random.default_rng(0).permutation(len(views[0])), [n_train])
    for view in views:
        view -= view[train].mean(axis=0)
        view /= view[train].std(axis=0)
    return [view[train] for view in views], [view[test] for view in views]
