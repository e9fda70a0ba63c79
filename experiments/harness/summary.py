"""The summary of a command's runs: for the terminal, for programs, and for papers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bnn_jax.data.atomic import write_atomically
from bnn_jax.flags.typed import as_json
from experiments.harness import tables
from experiments.harness.aggregates import Aggregate, aggregate
from experiments.harness.devices import describe_machine
from experiments.harness.experiment import Experiment, Metric, Outcome, Run
from experiments.harness.workdir import write_json

_MAX_HEADLINES = 6


def write_summary(
    root: Path, experiment: Experiment, runs: Sequence[Run], outcomes: Sequence[Outcome]
) -> str:
    """Writes the `summary.*` files, and returns the text for the terminal."""
    aggregates = aggregate(runs, outcomes)
    names = dict.fromkeys(name for outcome in outcomes for name in outcome.metrics)
    known = experiment.metrics or {name: Metric(name) for name in names}
    metrics = {name: metric for name, metric in known.items() if name in names}
    headlines = {name: metric for name, metric in metrics.items() if metric.headline}
    headlines = headlines or dict(list(metrics.items())[:_MAX_HEADLINES])
    if len(aggregates) > 1:
        table = tables.settings_table(aggregates, headlines)
    else:
        table = tables.seeds_table(runs, outcomes, aggregates[0], metrics)
    write_json(
        root / "summary.json",
        {
            "experiment": experiment.name,
            "runs": [_run_record(root, *pair) for pair in zip(runs, outcomes, strict=True)],
            "aggregates": [_aggregate_record(row) for row in aggregates],
            **describe_machine(),
        },
    )
    for suffix, text in [
        ("csv", tables.as_csv(aggregates)),
        ("md", tables.render(table, "github") + "\n"),
        ("tex", tables.render(table, "latex_booktabs") + "\n"),
    ]:
        write_atomically(root / f"summary.{suffix}", text.encode())
    plot = root / "summary.png"
    plot.unlink(missing_ok=True)
    if len(runs) > 1 and headlines:
        _plot(plot, runs, outcomes, aggregates, headlines)
    first, outcome = next(
        (pair for pair in zip(runs, outcomes, strict=True) if not pair[1].diverged),
        (runs[0], outcomes[0]),
    )
    figures = [*root.glob(plot.name), *sorted(first.folder.glob("*.png"))]
    parts = [
        f"{first.name}:\n{outcome.table}" if outcome.table else "",
        tables.render(table, "simple") if metrics else "",
        "\n".join(
            f"{run.name}: {o.diverged}" for run, o in zip(runs, outcomes, strict=True) if o.diverged
        ),
        "\n".join(
            [
                f"Summary: {root / 'summary.json'} (and .csv, .md, .tex)",
                *(f"Figure:  {path}" for path in figures),
            ]
        ),
    ]
    return "\n" + "\n\n".join(part for part in parts if part)


def _run_record(root: Path, run: Run, outcome: Outcome) -> dict[str, Any]:
    return {
        "seed": run.seed,
        "setting": run.setting,
        "flags": as_json(run.config),
        "metrics": {name: float(value) for name, value in outcome.metrics.items()},
        "resumed_from_step": outcome.resumed_from_step,
        "diverged": outcome.diverged,
        "folder": run.folder.relative_to(root).as_posix(),
    }


def _aggregate_record(row: Aggregate) -> dict[str, Any]:
    return row._asdict() | {
        part: {name: estimate._asdict() for name, estimate in getattr(row, part).items()}
        for part in ("metrics", "differences")
    }


def _plot(
    path: Path,
    runs: Sequence[Run],
    outcomes: Sequence[Outcome],
    aggregates: Sequence[Aggregate],
    metrics: Mapping[str, Metric],
) -> None:
    from matplotlib.figure import Figure  # slow to import, and a single run has no such plot

    size = (2 + 3 * len(metrics), min(1.4 + 0.4 * len(aggregates), 60))
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    position = {row.setting: index for index, row in enumerate(aggregates)}
    for panel, (name, metric) in zip(panels, metrics.items(), strict=True):
        scale = 100 if metric.percent else 1
        points = [
            (scale * outcome.metrics[name], position[run.setting])
            for run, outcome in zip(runs, outcomes, strict=True)
            if name in outcome.metrics
        ]
        panel.plot(*zip(*points, strict=True), "|", color="0.5", markersize=12)
        for row in aggregates:
            if mean := row.metrics.get(name):
                error = scale * (mean.ci95 or 0)
                panel.errorbar(scale * mean.mean, position[row.setting], xerr=error, fmt="oC0")
        panel.set_xlabel(tables.label(metric))
        panel.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(len(position)), list(position), parse_math=False)
    panels[0].set_ylim(len(position) - 0.5, -0.5)
    figure.suptitle("Mean and 95% interval; each grey mark is a seed", fontsize="medium")
    figure.savefig(path, dpi=120)
