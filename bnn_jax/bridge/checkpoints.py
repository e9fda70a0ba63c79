"""A run's record on disk, through orbax. docs/sweeps.md describes the format."""

import contextlib
import functools
import json
import logging
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax import serialization

from bnn_jax.bridge.record import Record
from bnn_jax.bridge.state import State
from bnn_jax.data.atomic import write_atomically

FORMAT_VERSION = 1
# A network drive can lose the newest files even after they were renamed into place.
_KEPT = 2


def saved_steps(folder: Path) -> list[int]:
    """The steps with a checkpoint, oldest first. One that is being written has another name."""
    return sorted(int(path.name) for path in folder.glob("*") if path.name.isdecimal())


def save(folder: Path, record: Record, owner: Mapping[str, Any]) -> None:
    """Adds a checkpoint. Older ones are removed only once it is whole.

    `owner` holds plain values that say whose run this is.
    """
    arrays, _ = jax.tree.flatten_with_path(serialization.to_state_dict(record.state))
    tree = {_name(path): np.asarray(leaf) for path, leaf in arrays} | {"losses": record.losses}
    notes = {
        "format_version": FORMAT_VERSION,
        "owner": _plain(owner),
        "validation": list(record.validation),
        "crc32": _checksum(tree),
    }
    target, partial = folder / str(record.step), folder / "partial"
    try:
        # orbax writes elsewhere first: it reads its own path as a glob pattern, so that brackets
        # in it lose the checkpoint, and on a full disk it fails from a dozen threads at once.
        with tempfile.TemporaryDirectory() as scratch, _quiet():
            if shutil.disk_usage(scratch).free < 3 * sum(x.nbytes for x in tree.values()) + 2**20:
                raise OSError(f"no space is left in {Path(scratch).parent}")
            _checkpointer().save(Path(scratch, "new").resolve(), tree, custom_metadata=notes)
            shutil.rmtree(partial, ignore_errors=True)
            for source in filter(Path.is_file, Path(scratch, "new").rglob("*")):
                copy = partial / source.relative_to(Path(scratch, "new"))
                copy.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(copy, source.read_bytes())
        shutil.rmtree(target, ignore_errors=True)  # a damaged one, which `restore` passed over
        partial.rename(target)
    except Exception as error:  # tensorstore reports a failed write as one of several kinds
        shutil.rmtree(partial, ignore_errors=True)
        raise OSError(
            f"Could not write the checkpoint {target}: {str(error)[:120]}. Earlier checkpoints "
            "are intact; free some space and run the same command again."
        ) from error
    for step in [step for step in saved_steps(folder) if step <= record.step][:-_KEPT]:
        shutil.rmtree(folder / str(step))


def restore(folder: Path, like: State, owner: Mapping[str, Any]) -> Record | None:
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
            for name, value in _plain(owner).items():
                if notes["owner"].get(name, value) != value:
                    raise ValueError(
                        f"{path} is from a run with another {name}. Use another folder."
                    )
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


def _plain(owner: Mapping[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(owner, default=lambda value: value.tolist()))


def _checksum(tree: dict[str, np.ndarray]) -> int:
    return zlib.crc32(b"".join(tree[name].tobytes() for name in sorted(tree)))


def _name(path: tuple) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")


@functools.cache
def _checkpointer() -> Any:
    import orbax.checkpoint as ocp  # slow to import, and most fits save nothing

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
