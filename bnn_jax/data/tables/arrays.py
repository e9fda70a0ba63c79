"""NPY, NPZ and MAT files: numbers without names. No file is ever unpickled."""

import contextlib
import pickle
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse

from bnn_jax.data.tables.source import Source

ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
MAX_SPARSE_SIDE = 10_000_000
# A damaged file can crash SciPy's reader, so that runs in a process of its own.
_LOAD_MAT = """
import pickle, sys, scipy.io
_, path, name = sys.argv
content = scipy.io.loadmat(path, variable_names=[name], spmatrix=False)
pickle.dump(content[name], sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
"""


def read_array(source: Source) -> Any:
    """A NumPy array, a memory map or a CSR array, whose first axis is the rows."""
    array = _read_mat(source) if source.suffix == ".mat" else _read_numpy(source)
    if array.dtype.kind not in "biuf" or not array.ndim or 0 in array.shape:
        raise ValueError(
            f"{source} holds {array.dtype} of shape {array.shape}, but rows of real numbers are "
            "needed."
        )
    array = array.reshape(-1, 1) if array.ndim == 1 else array
    if not scipy.sparse.issparse(array):
        return array
    if max(array.shape) > MAX_SPARSE_SIDE:
        raise ValueError(f"{source} is past the limit of {MAX_SPARSE_SIDE:,} rows or columns.")
    if array.format in ("csr", "csc", "bsr"):
        with _decoding(source):
            array.check_format()  # SciPy would follow a stray index out of its memory
    return scipy.sparse.csr_array(array)


def _read_numpy(source: Source) -> Any:
    with _decoding(source):
        content = np.load(source.path, mmap_mode="r", allow_pickle=False)
    if isinstance(content, np.ndarray):
        return content
    with content:
        is_sparse = {"format", "shape", "data"} <= set(content.files)
        name = None if is_sparse else source.choose_part(content.files, "array")
        with _decoding(source):
            return scipy.sparse.load_npz(source.path) if is_sparse else np.asarray(content[name])


def _read_mat(source: Source) -> Any:
    import scipy.io  # slow to import

    with _decoding(source):
        is_hdf5 = scipy.io.matlab.matfile_version(source.path)[0] == 2
        names = [] if is_hdf5 else [name for name, _, _ in scipy.io.whosmat(source.path)]
    if is_hdf5:
        raise ValueError(f"{source} is in MATLAB's v7.3 format. Save it with '-v7'.")
    name = source.choose_part(names, "array")
    with _decoding(source):
        command = [sys.executable, "-P", "-c", _LOAD_MAT, str(source.path), name]
        return pickle.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@contextlib.contextmanager
def _decoding(source: Source) -> Iterator[None]:
    """Damage surfaces in these libraries as a dozen kinds of exception."""
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(
            f"{source} is damaged, is not a {source.suffix} file, or holds Python objects and not "
            "numbers. Save it again."
        ) from error
