"""The flags of each command. A docstring heads its `--help`."""

import dataclasses
from pathlib import Path
from typing import Literal

from bnn_jax.cli.options import Analysis, FileFlags, Names
from bnn_jax.flags.typed import flag


@dataclasses.dataclass(frozen=True)
class Fit(Analysis):
    """bnn-jax fit: learns a common space, tests it on held-out rows, and writes a report.

    Two tables about the same samples, joined by their ids:
      bnn-jax fit --view=genes.csv --view=lipids.csv --out=study
    With repeated samples, batches and empty cells:
      bnn-jax fit --view=genes.csv --view=lipids.csv --metadata=samples.csv --label=diet \\
          --groups=mouse --covariates=batch,age --missing=impute --out=study
    Any links among any tables:
      bnn-jax fit --view=images.csv --view=tags.csv --links=tagged.csv --n_components=20 --out=tags

    A view is named after its file. A text file may have 2 GB, a workbook 100 MB and 20 million
    cells, and any other table 500 million. The linear methods take 10,000 for min(rows, columns),
    added over the views.
    """

    out: Path | None = flag(None, "The folder for report.html, model.safetensors and the rest.")
    overwrite: bool = flag(False, "Replace the output of an earlier run.")
    seed: int = flag(0, "For folds, shuffles and the network.", at_least=0, at_most=2**31 - 1)


@dataclasses.dataclass(frozen=True)
class ApplyFlags:
    model: Path | None = flag(None, "The folder that fit wrote, or a model file.")
    view: tuple[Path, ...] = flag((), "A table with the columns of a fitted view.", repeated=True)
    as_view: Names | None = flag(
        None, "Which fitted view each table is, by name. Default: the one whose columns it has."
    )
    out: Path | None = flag(None, "The CSV file to write. Default: standard output.")
    overwrite: bool = flag(False, "Replace that file if it exists.")
    missing: Literal["auto", "refuse", "drop", "impute"] = flag(
        "auto", "For empty cells. auto imputes the fitted means if fit did, and else refuses."
    )


@dataclasses.dataclass(frozen=True)
class Embed(FileFlags, ApplyFlags):
    """bnn-jax embed: places each row of a table in the common space, as CSV.

      bnn-jax embed --model=study --view=new_genes.csv --out=places.csv

    Columns are matched by name, in any order. Covariates are adjusted for as in fit, so the table
    or --metadata must have them.
    """


@dataclasses.dataclass(frozen=True)
class Match(FileFlags, ApplyFlags):
    """bnn-jax match: lists the best candidates for each query, as CSV.

      bnn-jax match --model=study --view=queries.csv --view=candidates.csv --k=5

    The columns are query, rank, candidate and score. Scores rank one query's candidates, and are
    not probabilities. The output may have 50 million rows.
    """

    k: int = flag(10, "How many candidates for each query.", at_least=1)
