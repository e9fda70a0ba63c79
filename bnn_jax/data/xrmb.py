"""The Wisconsin X-ray Microbeam speech database (Westbury 1994), from its two MAT layouts."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.io

from bnn_jax.linalg.arrays import dense

COLUMNS = (273, 112)  # acoustic, articulatory
TRAIN_FRAMES, TEST_FRAMES, VALIDATION_FRAMES = 60_000, 10_000, 5000
WHERE_TO_GET = (
    "XRMB is not shipped: see https://home.ttic.edu/~klivescu/XRMB_data/full/README. Give "
    "--data_dir the folder with XRMBf2KALDI_window7_single1.mat and ..._single2.mat, or with one "
    "MAT file per speaker that holds MFCC and X."
)
_WANG = {"train": "X{}", "validation": "XV{}", "test": "XTe{}"}
_SPEAKER = ("MFCC", "X")
_MIN_FRAMES = 20


class Frames(NamedTuple):
    """Each an acoustic and an articulatory array of (frames, columns)."""

    train: list[np.ndarray]
    validation: list[np.ndarray]
    test: list[np.ndarray]


def load_xrmb(folder: Path | None) -> Frames:
    """The paper's number of frames, the same ones every time; all of them where there are fewer."""
    paths = sorted(p for p in folder.glob("[!.]*") if p.suffix.lower() == ".mat") if folder else []
    names = {path: _variables(path) for path in paths}
    wang = [[p for p in paths if f"X{view}" in names[p]] for view in (1, 2)]
    speakers = [path for path in paths if set(_SPEAKER) & names[path]]
    if any(wang):
        if [len(files) for files in wang] != [1, 1] or speakers:
            raise ValueError(
                f"{folder} must hold one MAT file with X1, one with X2, and no speakers' files."
            )
        return _from_wang([files[0] for files in wang])
    if speakers:
        return _from_speakers(speakers)
    raise ValueError(f"No XRMB files were found{f' in {folder}' if folder else ''}. {WHERE_TO_GET}")


def _from_wang(paths: Sequence[Path]) -> Frames:
    """The files' own split, whose parts have different speakers."""
    parts = []
    sizes = (TRAIN_FRAMES, VALIDATION_FRAMES, TEST_FRAMES)
    for name, size in zip(_WANG.values(), sizes, strict=True):
        views = [_read(path, name.format(d + 1), COLUMNS[d]) for d, path in enumerate(paths)]
        _check_counts(views, f"{name.format(1)} and {name.format(2)}")
        rows = _draw(len(views[0]), size)
        parts.append([view[rows] for view in views])
    return Frames(*parts)


def _from_speakers(paths: Sequence[Path]) -> Frames:
    """These have no split, so frames are drawn at random as in the paper, in its proportions."""
    speakers = []
    for path in paths:
        views = [_read(path, name, n) for name, n in zip(_SPEAKER, COLUMNS, strict=True)]
        _check_counts(views, f"MFCC and X in {path}")
        speakers.append(views)
    views = [np.concatenate(parts) for parts in zip(*speakers, strict=True)]
    ends = np.cumsum([TRAIN_FRAMES, VALIDATION_FRAMES, TEST_FRAMES])
    rows = _draw(len(views[0]), ends[-1])
    parts = np.split(rows, ends[:-1] * len(rows) // ends[-1])
    if min(map(len, parts)) < 2:
        raise ValueError(f"{len(rows)} frames are too few to train, validate and test on.")
    return Frames(*([view[part] for view in views] for part in parts))


def _check_counts(views: Sequence[np.ndarray], names: str) -> None:
    counts = [len(view) for view in views]
    if counts[0] != counts[1] or counts[0] < _MIN_FRAMES:
        raise ValueError(
            f"{names} have {counts[0]} and {counts[1]} frames, but need the same number, "
            f"{_MIN_FRAMES} or more."
        )


def _draw(n_frames: int, at_most: int) -> np.ndarray:
    return np.random.RandomState(0).permutation(n_frames)[:at_most]


def _variables(path: Path) -> set[str]:
    return {name for name, _, _ in _opened(scipy.io.whosmat, path)}


def _read(path: Path, name: str, columns: int) -> np.ndarray:
    """(frames, columns). Speakers' files store a frame in a column."""
    values = _opened(scipy.io.loadmat, path, variable_names=[name], spmatrix=False).get(name)
    if values is None:
        raise ValueError(f"{path} has no variable {name}. {WHERE_TO_GET}")
    frames = values.T if name in _SPEAKER else values
    if frames.shape[1:] != (columns,) or frames.dtype.kind not in "fiu":
        raise ValueError(
            f"{name} in {path} has shape {values.shape}, but a frame is {columns} numbers."
        )
    with np.errstate(over="ignore"):  # too large for float32 is refused as infinite
        frames = dense(frames).astype(np.float32, copy=False)
    if not (finite := np.isfinite(frames).all(axis=1)).all():
        raise ValueError(
            f"{name} in {path} has a NaN or infinite value in frame {finite.argmin()}."
        )
    return frames


def _opened(read: Callable[..., Any], path: Path, **options: Any) -> Any:
    try:
        return read(path, **options)
    except MemoryError:
        raise
    except Exception as error:  # SciPy reports damage as any of half a dozen kinds
        raise ValueError(
            f"{path} cannot be read ({error}). Copy it anew, or save it from MATLAB with -v7."
        ) from error
