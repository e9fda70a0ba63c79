"""The groups of flags that the commands and `experiments.custom` share."""

import dataclasses
from pathlib import Path
from typing import Literal

from bnn_jax.flags.typed import flag

Names = tuple[str, ...]


@dataclasses.dataclass(frozen=True)
class FileFlags:
    id_column: Names | None = flag(
        ("auto",),
        "The column of ids; several names if the files differ; none to pair rows by position. "
        "auto takes a first column of text, or a column headed like an id.",
    )
    metadata: tuple[Path, ...] = flag(
        (),
        "A table with the label, group or covariate columns, if they are not in the views.",
        role="means",
        repeated=True,
    )
    transpose: bool | Names = flag(
        False, "Samples are columns, as in genes x samples: in every view, or in the named ones."
    )
    header: Literal["auto"] | bool = flag(
        "auto", "Whether a first row of numbers is the columns' names."
    )
    separator: Literal["auto", "comma", "semicolon", "tab", "pipe", "space"] = flag(
        "auto", "Between the cells of a text file."
    )
    decimal: Literal["auto", "point", "comma"] = flag(
        "auto", "The decimal mark, where 1,234 could be read in two ways."
    )
    encoding: str = flag("utf-8", "Of text files: cp1252 for Excel's plain CSV, utf-16, ...")

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(f"There is no --encoding={self.encoding}. Try cp1252.") from None


@dataclasses.dataclass(frozen=True)
class StudyFlags:
    view: tuple[Path, ...] = flag(
        (),
        "A table with one row for each sample: CSV, TSV, Excel, Parquet, NPY, NPZ or MAT. "
        "FILE:PART picks a sheet or an array. A table of ids alone is a list of tags.",
        role="means",
        repeated=True,
    )
    links: tuple[Path, ...] = flag(
        (),
        "Which rows go together: a table of two ids and an optional weight. Without it, rows with "
        "the same id do.",
        role="means",
        repeated=True,
    )
    link_views: tuple[Names, ...] = flag(
        (),
        "The two views that each --links joins, as in images,tags, where its ids do not tell.",
        repeated=True,
    )
    label: str | None = flag(None, "A column that colours the plots. It is not a feature.")
    groups: str | None = flag(
        None, "A column, such as the patient, whose repeated samples are held out together."
    )
    covariates: Names | None = flag(None, "Columns to adjust for, such as batch,age.")
    categorical: Names | None = flag(None, "Covariates whose numbers are codes, not quantities.")
    ignore_columns: Names | None = flag(None, "Columns to leave out.")
    missing: Literal["refuse", "drop", "impute"] = flag(
        "refuse", "For empty cells: drop their rows, or impute the column's mean."
    )
    unmatched: Literal["refuse", "drop"] = flag("refuse", "For ids that match nothing.")


@dataclasses.dataclass(frozen=True)
class MethodFlags:
    method: Literal["auto", "cca", "cdmca", "bridge"] = flag(
        "auto", "cca and cdmca are linear; bridge is a network. auto is cca, or cdmca with --links."
    )
    n_components: int | None = flag(
        None,
        "The size of the common space. Default: 2, or the network's own. Matching gains from more.",
        at_least=1,
    )
    shrinkage: Literal["auto"] | float = flag(
        "auto", "For cca and cdmca: from 0 (plain CCA) to 1 (PLS).", at_least=0, at_most=1
    )
    locality: Literal["default", "auto", "full"] | int | None = flag(
        "default",
        "How many neighbours share a row's links. The default is auto for cdmca, none for bridge.",
        at_least=1,
    )
    objective: str = flag("auto", "For bridge: the loss, such as bridge, dcca or infonce.")
    tower: str = flag("auto", "For bridge: dense, or conv for signals and images.")
    epochs: Literal["auto"] | int = flag("auto", "For bridge: auto stops early.", at_least=1)
    n_permutations: int = flag(199, "Shuffles for the baseline.", at_least=19, at_most=100_000)


@dataclasses.dataclass(frozen=True)
class Analysis(FileFlags, MethodFlags, StudyFlags):
    """All that a fit is made from. In `--help`, the last base's flags come first."""
