"""What a benchmark is made of."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple


class Work(NamedTuple):
    """What a side's function returns, once it has imported and loaded all that is not timed."""

    call: Callable[[], Any]  # timed; it returns only when its result is ready
    quality: Callable[[Any], Mapping[str, float]]  # of the last call's result; not timed
    units: int = 1  # times are per unit, such as per step; the first call's is not divided
    operations: tuple[float, str] | None = None  # of a unit's products, and their dtype


class Side(NamedTuple):
    """One contestant. It runs in a process of its own, which imports only what it needs."""

    name: str
    function: str  # "module:function" in this package; it takes `arguments` and returns Work
    arguments: Mapping[str, Any] = {}


class Case(NamedTuple):
    """One row of results, against the fastest of its peers, if it has any."""

    name: str
    ours: Side
    peers: tuple[Side, ...] = ()
    repeats: int = 5  # after the first call; with 0, the first call is the figure
    data: tuple[str, ...] = ()  # the folders of BNN_JAX_DATA that it reads
    limit: Side | None = None  # the bare BLAS work, where that bounds both sides
    forked: bool = False  # its sides start with `measure.PRELOADED` imported, which saves seconds


def data_folder(name: str) -> Path:
    """A real data set's folder. It need not exist: a case whose data is missing is skipped."""
    return Path(os.environ.get("BNN_JAX_DATA", "BNN_JAX_DATA"), name)
