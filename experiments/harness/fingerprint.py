"""A checksum of a run's data that is the same on any machine and in any folder."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import scipy.sparse


def fingerprint(data: Any) -> str:
    """Of arrays, sparse matrices and plain values, in any nesting of containers."""
    digest = hashlib.sha256()
    for array in _arrays(data):
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _arrays(data: Any) -> Iterator[np.ndarray]:
    if scipy.sparse.issparse(data):
        rows = scipy.sparse.csr_array(data)
        data = [rows.shape, rows.data, rows.indices.astype(np.int64), rows.indptr.astype(np.int64)]
    elif dataclasses.is_dataclass(data):
        data = [getattr(data, field.name) for field in dataclasses.fields(data)]
    elif isinstance(data, Mapping):
        data = list(data.items())
    if isinstance(data, tuple | list):
        for item in data:
            yield from _arrays(item)
    else:
        array = np.asarray(data)
        yield array.astype(str) if array.dtype == object else array
