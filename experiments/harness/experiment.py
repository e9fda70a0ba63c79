"""What an experiment tells the harness, and what it gets back."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

ConfigT = TypeVar("ConfigT")
DataT = TypeVar("DataT")


@dataclasses.dataclass(frozen=True)
class Run(Generic[ConfigT]):
    """One setting with one seed."""

    config: ConfigT
    seed: int
    setting: str  # the swept values, such as "alpha=2.0 xi=5"; empty without a sweep
    folder: Path  # for its figures and other files
    checkpoints: Path

    @property
    def name(self) -> str:
        return f"{self.setting} seed {self.seed}".strip()


@dataclasses.dataclass(frozen=True)
class Outcome:
    """How a run ended. The harness lists the PNG files in its folder as its figures."""

    metrics: Mapping[str, float]
    table: str = ""  # printed above the summary, where the metrics alone would not read well
    resumed_from_step: int = 0
    diverged: str | None = None  # why the run has no metrics


class Metric(NamedTuple):
    """How a metric is shown. Files always hold the plain value."""

    label: str
    percent: bool = False
    headline: bool = False  # in the tables and plots that compare settings
    paired: bool = True  # there, with its difference from the first setting
    decimals: int | None = None  # by default 2 for a percentage, else 3


RunAll = Callable[[Sequence[Run[ConfigT]], DataT], Iterator[tuple[Run[ConfigT], Outcome]]]


@dataclasses.dataclass(frozen=True)
class Experiment(Generic[ConfigT, DataT]):
    """An experiment is a config, its data, and a function that makes outcomes of runs.

    Attributes:
        config: A frozen dataclass of `flag` fields. Its defaults are the run with no flags, and its
            docstring heads `--help`. `__post_init__` may raise ValueError.
        load: Reads and checks the data. It returns arrays, sparse matrices and plain values, nested
            in tuples, lists, dicts or dataclasses; their checksum guards the workdir.
        data_flags: The flags that `load` reads. Runs that agree on them share one load.
        run_all: Yields each run as it ends, in any order. See `one_by_one`.
        check: Raises ValueError if a config does not suit the data, before any run starts. It
            may return what the config amounts to, so that a sweep that changes nothing is refused.
        metrics: What is printed, in this order. If empty, every metric is, under its own name.
    """

    name: str
    config: type[ConfigT]
    load: Callable[[ConfigT], DataT]
    run_all: RunAll[ConfigT, DataT]
    data_flags: tuple[str, ...] = ()
    check: Callable[[ConfigT, DataT], Any] = lambda config, data: None
    metrics: Mapping[str, Metric] = dataclasses.field(default_factory=dict)


def one_by_one(run_one: Callable[[Run[ConfigT], DataT], Outcome]) -> RunAll[ConfigT, DataT]:
    """The `run_all` of an experiment whose runs have nothing to share."""
    return lambda runs, data: ((run, run_one(run, data)) for run in runs)
