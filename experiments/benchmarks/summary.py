"""python -m experiments.benchmarks.summary FILE.json: writes FILE.md and FILE.png."""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from tabulate import tabulate

Row = Mapping[str, Any]

TARGET_RATIO, NEAR_LIMIT = 2.0, 1.25
_HEADERS = ["Case", "Peer", "Ours", "Peer's", "Ratio", "BLAS limit", "Of peak"]
_HEADERS += ["First call", "Peak MB", "Quality"]


def ratio(row: Row) -> float:
    """Above 1, we are the faster."""
    return row["peer_s"] / row["ours_s"]


def is_on_target(row: Row) -> bool:
    return ratio(row) >= TARGET_RATIO or row["ours_s"] <= NEAR_LIMIT * row.get("limit_s", 0)


def table(rows: Sequence[Row]) -> str:
    """In Markdown. A pair of figures is ours, then the peer's; a ratio short of target is bold."""
    return tabulate(map(_cells, rows), _HEADERS, "github", disable_numparse=True) + "\n"


def plot(rows: Sequence[Row]) -> Figure:
    """The ratio of each case that has a peer, for repeated calls and for the first."""
    rows = [row for row in rows if row["peer"]]
    figure = Figure(figsize=(8, 1.2 + 0.17 * len(rows)), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="The peer's time over ours")
    places, first = (
        range(len(rows)),
        [r["peer_first_call_s"] / r["ours_first_call_s"] for r in rows],
    )
    axes.plot(first, places, "|", color="grey", label="First call")
    for met, label in (True, "On target"), (False, "Short of it"):
        own = [place for place in places if is_on_target(rows[place]) == met]
        axes.plot([ratio(rows[p]) for p in own], own, "o" if met else "D", ms=4, label=label)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.axvline(TARGET_RATIO, color="black", linewidth=0.8, linestyle=":")
    axes.set_yticks(places, [row["name"] for row in rows], fontsize="x-small")
    axes.set_ylim(len(rows), -1)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def _cells(row: Row) -> list[str]:
    sides = ["ours", "peer"] if row["peer"] else ["ours"]
    speed = f"{ratio(row):.3g}" if row["peer"] else ""
    qualities = [row[f"{side}_quality"] for side in sides]
    return [
        row["name"],
        row["peer"] or "",
        _duration(row["ours_s"]),
        _duration(row["peer_s"]),
        f"**{speed}**" if speed and not is_on_target(row) else speed,
        _duration(row.get("limit_s")),
        f"{row['share_of_peak']:.0%}" if "share_of_peak" in row else "",
        " / ".join(_duration(row[f"{side}_first_call_s"]) for side in sides),
        " / ".join(f"{row[f'{side}_peak_memory_mb']:,.0f}" for side in sides),
        ", ".join(
            f"{name} " + " / ".join(f"{own[name]:.4g}" for own in qualities if name in own)
            for name in qualities[0]
        ),
    ]


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.benchmarks.summary", None, __doc__)
    parser.add_argument("results", type=Path, help="the JSON file that the benchmarks wrote")
    path = parser.parse_args().results
    rows = json.loads(path.read_bytes())
    path.with_suffix(".md").write_text(table(rows), encoding="utf-8")
    plot(rows).savefig(path.with_suffix(".png"), dpi=120)


if __name__ == "__main__":
    main()
