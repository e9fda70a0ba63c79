"""Writing results: never over earlier ones unasked, and never by halves."""

import contextlib
import io
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from bnn_jax.bridge.interrupts import deferred_interrupts
from bnn_jax.data.atomic import write_atomically
from bnn_jax.data.tables.source import Source


def say(lines: Iterable[str]) -> None:
    """To standard error, so that standard output holds nothing but results."""
    for line in lines:
        print(line, file=sys.stderr, flush=True)


def check_writable(paths: Sequence[Path], overwrite: bool, inputs: Iterable[Path]) -> None:
    """Before any work is done."""
    read = [Source.of(path).path for path in inputs]
    for path in paths:
        if path.exists() and not path.is_file():
            raise ValueError(f"{path} is not a plain file. Give another --out.")
        if path.exists() and any(path.samefile(other) for other in read):
            raise ValueError(f"{path} is one of the inputs. Give another --out.")
        if path.exists() and not overwrite:
            raise ValueError(f"{path} already exists. Pass --overwrite, or give another --out.")
        folder = _nearest_existing(path.parent)
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise ValueError(f"{folder} is not a folder that you can write in. Give another --out.")


@contextlib.contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A folder to write in. Its files move to `folder` only if the block ends well."""
    with tempfile.TemporaryDirectory(".partial", ".", _nearest_existing(folder)) as scratch:
        yield Path(scratch)
        with deferred_interrupts():
            folder.mkdir(parents=True, exist_ok=True)
            for file in Path(scratch).iterdir():
                file.replace(folder / file.name)


def as_csv(columns: Mapping[str, np.ndarray]) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    table = pl.DataFrame(
        pl.Series(name, cells, pl.String if cells.dtype == object else None)
        for name, cells in columns.items()
    )
    text = pl.col(pl.String)
    is_formula = text.str.contains(r"^\s*[-+=@]") & ~text.str.contains(r"^[-+]?[0-9.]+$")
    safe = pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)
    buffer = io.BytesIO()
    table.with_columns(safe).write_csv(buffer)
    return buffer.getvalue()


def component_columns(values: np.ndarray) -> dict[str, np.ndarray]:
    return {f"component_{k + 1}": column for k, column in enumerate(values.T)}


def write_result(out: Path | None, content: bytes) -> None:
    if out is None:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    else:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out, content)
        say([f"Wrote {out}."])


def _nearest_existing(path: Path) -> Path:
    return next(each for each in [path.absolute(), *path.absolute().parents] if each.exists())
