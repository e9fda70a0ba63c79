"""The summary's tables, as a header row and rows of cells."""

import csv
import io
from collections.abc import Mapping, Sequence

from tabulate import tabulate

from experiments.harness.aggregates import Aggregate, Estimate
from experiments.harness.experiment import Metric, Outcome, Run

Table = list[list[str]]
_MAX_SEED_COLUMNS = 5


def seeds_table(
    runs: Sequence[Run],
    outcomes: Sequence[Outcome],
    total: Aggregate,
    metrics: Mapping[str, Metric],
) -> Table:
    """One setting: a row for each metric, with each seed's value if there are few."""
    shown = list(zip(runs, outcomes, strict=True)) if len(runs) <= _MAX_SEED_COLUMNS else []
    finished = total.n_runs - total.n_diverged
    table = [["Metric", *(run.name for run, _ in shown), f"Mean of {finished} ± 95%"]]
    for name, metric in metrics.items():
        cells = [
            _number(outcome.metrics[name], metric) if name in outcome.metrics else "diverged"
            for _, outcome in shown
        ]
        table.append([label(metric), *cells, _interval(total.metrics.get(name), metric)])
    return table if len(runs) > 1 else [row[:-1] for row in table]


def settings_table(aggregates: Sequence[Aggregate], metrics: Mapping[str, Metric]) -> Table:
    """A sweep: a row for each setting, and beside each mean its paired difference."""
    header = [cell for m in metrics.values() for cell in (label(m), "vs first")[: 1 + m.paired]]
    table = [["Setting", "Seeds", *header]]
    for row in aggregates:
        seeds = str(row.n_runs - row.n_diverged)
        cells = [row.setting, f"{seeds} ({row.n_diverged} diverged)" if row.n_diverged else seeds]
        for name, metric in metrics.items():
            cells.append(_interval(row.metrics.get(name), metric))
            if metric.paired:
                cells.append(_interval(row.differences.get(name), metric, sign="+"))
        table.append(cells)
    return table


def render(table: Table, style: str) -> str:
    """`style` is "simple", "github" or "latex_booktabs"."""
    if style == "github":
        table = [[cell.replace("|", r"\|").replace("<", "&lt;") for cell in row] for row in table]
    alignment = ["left"] + ["right"] * (len(table[0]) - 1)
    text = tabulate(
        table[1:], table[0], style, disable_numparse=True, colalign=alignment if table[1:] else None
    )
    return text.replace("±", r"$\pm$") if style.startswith("latex") else text


def as_csv(aggregates: Sequence[Aggregate]) -> str:
    """Every metric of every setting at full precision, one a row."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    counts = ["setting", "runs", "diverged"]
    writer.writerow(
        [*counts, "metric", *Estimate._fields, *(f"difference_{n}" for n in Estimate._fields)]
    )
    blank = [None] * len(Estimate._fields)
    for row in aggregates:
        for name in row.metrics or [""]:
            estimates = [*row.metrics.get(name, blank), *row.differences.get(name, blank)]
            writer.writerow([row.setting, row.n_runs, row.n_diverged, name, *estimates])
    return text.getvalue()


def label(metric: Metric) -> str:
    return f"{metric.label} (%)" if metric.percent else metric.label


def _number(value: float, metric: Metric, sign: str = "") -> str:
    scale, decimals = (100, 2) if metric.percent else (1, 3)
    return f"{scale * value:{sign}.{decimals if metric.decimals is None else metric.decimals}f}"


def _interval(estimate: Estimate | None, metric: Metric, sign: str = "") -> str:
    if estimate is None:
        return ""
    mean = _number(estimate.mean, metric, sign)
    return mean if not estimate.ci95 else f"{mean} ± {_number(estimate.ci95, metric)}"
