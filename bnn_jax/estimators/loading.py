"""From a model file to the estimator that wrote it."""

import os
import pkgutil
from typing import Any

from bnn_jax.estimators.model_file import ModelFile, ModelFileError, read_model_file

# A file only ever selects from this table; nothing that it names is imported.
_KINDS = {
    "CCA": "bnn_jax.estimators.cca:CCA",
    "CDMCA": "bnn_jax.estimators.cdmca:CDMCA",
    "BridgeNetwork": "bnn_jax.estimators.bridge:BridgeNetwork",
}


def load(path: str | os.PathLike, towers: Any = None) -> Any:
    """The fitted estimator that `save` wrote to `path`. No code in the file is run.

    `towers` is for a `BridgeNetwork` with towers of your own: pass what its `tower` was.
    """
    return estimator_in(read_model_file(path), path, towers)


def estimator_in(model: ModelFile, path: str | os.PathLike, towers: Any = None) -> Any:
    """`load`, for a file that has already been read from `path`."""
    if model.kind not in _KINDS:
        raise ModelFileError(
            f"{path} holds a {model.kind!r} model, from a newer bnn_jax. Upgrade bnn_jax."
        )
    estimator = pkgutil.resolve_name(_KINDS[model.kind])
    if model.kind == "BridgeNetwork":
        return estimator.from_model_file(model, towers)
    if towers is not None:
        raise ValueError(f"{path} holds a {model.kind}, which has no towers. Pass only the path.")
    return estimator.from_model_file(model)
