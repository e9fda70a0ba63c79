"""A run's record on disk, through orbax. docs/sweeps.md describes the format."""

import contextlib
import functools
import logging
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np
import orbax.checkpoint as ocp
from flax import serialization

from bnn_jax.bridge.record import Record
from bnn_jax.bridge.state import State

FORMAT_VERSION = 1
# A network drive can lose the newest files even after they were renamed into place.
_KEPT = 2


def saved_steps(folder: Path) -> list[int]:
    """The steps with a checkpoint, oldest first. One that is being written has another name."""
    return sorted(int(path.name) for path in folder.glob("*") if path.name.isdecimal())


def save(folder: Path, record: Record) -> None:
    """Adds a checkpoint. Older ones are removed only once it is whole."""
    arrays, _ = jax.tree.flatten_with_path(serialization.to_state_dict(record.state))
    tree = {_name(path): np.asarray(leaf) for path, leaf in arrays} | {"losses": record.losses}
    notes = {
        "format_version": FORMAT_VERSION,
        "validation": list(record.validation),
        "crc32": _checksum(tree),
    }
    folder.mkdir(parents=True, exist_ok=True)
    target = (folder / str(record.step)).resolve()
    try:
        with _quiet():
            _checkpointer().save(target, tree, force=True, custom_metadata=notes)
    except Exception as error:  # tensorstore reports a full disk as one of several kinds
        reason = str(error).partition(" [")[0]
        raise OSError(
            f"Could not write the checkpoint {target}: {reason}. Earlier checkpoints are intact; "
            "free some space and run the same command again."
        ) from error
    finally:
        for path in folder.glob("*.orbax-checkpoint-tmp*"):
            shutil.rmtree(path, ignore_errors=True)
    for step in [step for step in saved_steps(folder) if step <= record.step][:-_KEPT]:
        shutil.rmtree(folder / str(step))


def restore(folder: Path, like: State) -> Record | None:
    """The newest readable checkpoint, in the structure of `like`; None if none was saved."""
    steps = saved_steps(folder)
    for step in reversed(steps):
        path = (folder / str(step)).resolve()
        try:
            with _quiet():
                notes = _checkpointer().metadata(path).custom_metadata or {}
                version, tree = notes["format_version"], _checkpointer().restore(path)
        except Exception:  # damage surfaces from orbax, tensorstore or json, as many kinds
            version, tree = FORMAT_VERSION, None
        if version > FORMAT_VERSION:
            raise ValueError(f"{path} was written by a newer bnn_jax. Upgrade to read it.")
        if tree is not None and notes.get("crc32") == _checksum(tree):
            return Record(_as_state(tree, like, path), tree["losses"], tuple(notes["validation"]))
        logging.getLogger(__name__).warning("The checkpoint %s is damaged.", path)
    if steps:
        raise ValueError(
            f"No checkpoint in {folder} can be read. Delete it to start that run anew."
        )
    return None


def _as_state(tree: dict[str, np.ndarray], like: State, path: Path) -> State:
    def saved_leaf(leaf_path: tuple, leaf: jax.Array) -> np.ndarray:
        name = _name(leaf_path)
        if name not in tree or tree[name].shape != leaf.shape:
            raise ValueError(
                f"{path} is from other towers: it has no {name} of shape {leaf.shape}."
            )
        return tree[name]

    plain = jax.tree.map_with_path(saved_leaf, serialization.to_state_dict(like))
    return serialization.from_state_dict(like, plain)


def _checksum(tree: dict[str, np.ndarray]) -> int:
    return zlib.crc32(b"".join(tree[name].tobytes() for name in sorted(tree)))


def _name(path: tuple) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")


@functools.cache
def _checkpointer() -> ocp.Checkpointer:
    # Every host holds the whole state, so a host reads and writes without waiting for the others.
    host = jax.process_index()
    alone = ocp.options.MultiprocessingOptions(primary_host=host, active_processes={host})
    handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone)
    return ocp.Checkpointer(handler, multiprocessing_options=alone)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """orbax logs tracebacks of the errors that it then raises."""
    logger = logging.getLogger("absl")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled
