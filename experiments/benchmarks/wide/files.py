"""Reading tables and images, beside the libraries that a script would use."""

import gzip
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bnn_jax.data.idx import FILE_NAMES, load_idx_folder
from bnn_jax.data.tables.source import Dialect, Source
from bnn_jax.data.tables.view import Roles, read_view
from experiments.benchmarks.case import Work
from experiments.benchmarks.wide.inputs import paired

_IMAGE_SHAPE = (37, 23)


def write_tables(folder: Path, rows: int, columns: tuple[int, ...]) -> list[Path]:
    """One CSV file for each view, with a header and a first column of ids."""
    paths = [folder / f"view{d}.csv" for d in range(len(columns))]
    ids = pl.Series("id", [f"s{row}" for row in range(rows)])
    for path, view in zip(paths, paired(rows, columns)[0], strict=True):
        names = [f"{path.stem}_{column}" for column in range(view.shape[1])]
        pl.DataFrame(view, names, orient="row").insert_column(0, ids).write_csv(
            path, float_precision=5
        )
    return paths


def table(reader: str, rows: int, columns: int) -> Work:
    """From a CSV file to its ids and an array of numbers."""
    scratch = tempfile.TemporaryDirectory()
    (path,) = write_tables(Path(scratch.name), rows, (columns,))
    if reader == "pandas":
        import pandas

    def read() -> tuple[Any, np.ndarray]:
        if reader == "ours":
            view = read_view(Source(path), Dialect(), Roles())
            return view.ids, view.values
        if reader == "pandas":
            frame = pandas.read_csv(path, index_col=0, engine="pyarrow")
            return frame.index.to_numpy(), frame.to_numpy()
        cells = pl.read_csv(path)
        return cells["id"].to_numpy(), cells.drop("id").to_numpy()

    return _reading(lambda: read()[1], scratch)


def images(reader: str, rows: int) -> Work:
    """From four gzipped IDX files to pixels in float32."""
    scratch, rng = tempfile.TemporaryDirectory(), np.random.default_rng(0)
    paths = [Path(scratch.name, f"{name}.gz") for name in FILE_NAMES]
    shapes = [shape for n in (rows, rows // 6) for shape in ((n, *_IMAGE_SHAPE), (n,))]
    for path, shape in zip(paths, shapes, strict=True):
        values = rng.integers(0, 256, shape, np.uint8)
        values *= values > 200  # mostly background, as scanned images are
        header = struct.pack(f">{len(shape) + 1}I", 0x800 + len(shape), *shape)
        path.write_bytes(gzip.compress(header + values.tobytes(), 1))

    def with_numpy() -> np.ndarray:
        files = [gzip.decompress(path.read_bytes()) for path in paths]
        pixels = [np.frombuffer(file, np.uint8, offset=16) for file in files[::2]]
        train, _ = (np.divide(own, 255, dtype=np.float32) for own in pixels)
        return train

    def with_ours() -> np.ndarray:
        return load_idx_folder(Path(scratch.name)).train.pixels

    return _reading(with_ours if reader == "ours" else with_numpy, scratch)


def _reading(read: Callable[[], np.ndarray], scratch: tempfile.TemporaryDirectory) -> Work:
    def quality(values: np.ndarray) -> dict[str, float]:
        scratch.cleanup()
        return {"mean_size": np.abs(values).mean(dtype=float)}

    return Work(read, quality)
