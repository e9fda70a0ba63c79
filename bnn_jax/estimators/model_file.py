"""The model file: one safetensors file of named arrays, with a JSON header and a checksum.

docs/model-file.md is its specification. Every later release must read what this one writes.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from bnn_jax import __version__
from bnn_jax.data.atomic import write_atomically

FORMAT, FORMAT_VERSION = "bnn_jax", 1


class ModelFileError(ValueError):
    """The file is not a whole, unaltered model that this release can read."""


class ModelFile(NamedTuple):
    kind: str  # the estimator's public name
    header: dict[str, Any]  # anything that JSON can hold
    arrays: Mapping[str, np.ndarray]


def write_model_file(path: str | os.PathLike, model: ModelFile) -> None:
    """Atomic: `path` holds either what it held before or the whole new model."""
    # safetensors would silently scramble an array that is not contiguous.
    arrays = {name: np.asarray(array, order="C") for name, array in model.arrays.items()}
    metadata = {
        "format": FORMAT,
        "format_version": str(FORMAT_VERSION),
        "written_by": __version__,
        "kind": model.kind,
        "header": json.dumps(model.header, default=lambda value: value.tolist()),
    }
    content = safetensors.numpy.save(arrays, {**metadata, "sha256": _digest(metadata, arrays)})
    write_atomically(path, content)


def read_model_file(path: str | os.PathLike) -> ModelFile:
    open(path, "rb").close()  # a missing file or a folder gets Python's own, clearer error
    try:
        with safetensors.safe_open(path, framework="np") as file:
            metadata = dict(file.metadata() or {})
            _check_format(path, metadata)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise ModelFileError(
            f"{path} is truncated, damaged or not a safetensors file ({error}). "
            "Copy or save the model again."
        ) from error
    if metadata.pop("sha256", None) != _digest(metadata, arrays):
        raise ModelFileError(
            f"{path} was altered or damaged after it was saved: its checksum does not match. "
            "Copy or save the model again."
        )
    return ModelFile(metadata["kind"], json.loads(metadata["header"]), arrays)


def _check_format(path: str | os.PathLike, metadata: Mapping[str, str]) -> None:
    version = metadata.get("format_version", "")
    if metadata.get("format") != FORMAT or not version.isdecimal():
        raise ModelFileError(f"{path} is not a bnn_jax model. Pass a file written by `save`.")
    if int(version) > FORMAT_VERSION:
        raise ModelFileError(
            f"{path} has format version {version}, from a newer bnn_jax; this one reads up to "
            f"version {FORMAT_VERSION}. Upgrade bnn_jax."
        )


def _digest(metadata: Mapping[str, str], arrays: Mapping[str, np.ndarray]) -> str:
    names = sorted(arrays)
    layout = [[name, arrays[name].dtype.name, arrays[name].shape] for name in names]
    digest = hashlib.sha256(json.dumps([metadata, layout], sort_keys=True).encode())
    for name in names:
        digest.update(arrays[name].reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
