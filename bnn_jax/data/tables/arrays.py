"""NPY, NPZ and MAT files: numbers without names. Nothing is ever unpickled."""

import zipfile
import zlib
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from bnn_jax.data.tables.source import Source

ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
_DAMAGE = (EOFError, IndexError, KeyError, OSError, TypeError, zipfile.BadZipFile, zlib.error)


def read_array(source: Source) -> Any:
    """A NumPy array, a memory map or a CSR array, whose first axis is the rows."""
    try:
        array = _read_mat(source) if source.suffix == ".mat" else _read_numpy(source)
    except _DAMAGE as error:
        raise ValueError(f"{source} is damaged, or not a {source.suffix} file: {error}.") from None
    if array.dtype.kind not in "biuf" or not array.ndim or 0 in array.shape:
        raise ValueError(
            f"{source} holds {array.dtype} of shape {array.shape}, but rows of real numbers are "
            "needed."
        )
    array = array.reshape(-1, 1) if array.ndim == 1 else array
    return scipy.sparse.csr_array(array) if scipy.sparse.issparse(array) else array


def _read_numpy(source: Source) -> Any:
    def checked(load: Any) -> Any:
        try:
            return load()
        except ValueError as error:
            raise OSError("it is cut short, or holds Python objects and not numbers") from error

    content = checked(lambda: np.load(source.path, mmap_mode="r", allow_pickle=False))
    if isinstance(content, np.ndarray):
        return content
    with content:
        if {"format", "shape", "data"} <= set(content.files):
            return checked(lambda: scipy.sparse.load_npz(source.path))
        name = source.choose_part(content.files, "array")
        return checked(lambda: content[name])


def _read_mat(source: Source) -> Any:
    try:
        names = [name for name, _, _ in scipy.io.whosmat(source.path)]
    except NotImplementedError:
        raise ValueError(f"{source} is in MATLAB's v7.3 format. Save it with '-v7'.") from None
    except (ValueError, scipy.io.matlab.MatReadError) as error:
        raise OSError(error) from error
    name = source.choose_part(names, "array")
    return scipy.io.loadmat(source.path, variable_names=[name])[name]
