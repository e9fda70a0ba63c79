"""python -m experiments.benchmarks [--only=NAME] --out=FILE.json"""

import argparse
import importlib
import json
import pkgutil
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from bnn_jax.data.atomic import write_atomically
from experiments.benchmarks.case import Case, data_folder
from experiments.benchmarks.measure import measure


def all_cases() -> list[Case]:
    """The `CASES` of every module here whose name ends in `_cases`."""
    modules = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    names = [f"{__package__}.{name}" for name in modules if name.endswith("_cases")]
    return [case for name in names for case in importlib.import_module(name).CASES]


def main() -> None:
    cases = all_cases()
    parser = argparse.ArgumentParser(
        "python -m experiments.benchmarks",
        description="Times us and each peer on the same work. Peers come from the bench extra, "
        "and real data from the folder in BNN_JAX_DATA.",
        epilog="Cases: " + ", ".join(case.name for case in cases),
    )
    parser.add_argument(
        "--only", default="", help="names of cases, or their beginnings, with commas"
    )
    parser.add_argument("--out", type=Path, help="the JSON file of results")
    arguments = parser.parse_args()
    chosen: dict[str, Case] = {}
    for wanted in arguments.only.split(","):
        matches = [case for case in cases if case.name == wanted] or [
            case for case in cases if case.name.startswith(wanted)
        ]
        if not matches:
            parser.error(f"no case starts with {wanted!r}; --help lists them")
        chosen |= {case.name: case for case in matches}
    if arguments.out:
        arguments.out.parent.mkdir(parents=True, exist_ok=True)
    rows, failed = [], []
    for case in chosen.values():
        try:
            row = _measure_or_skip(case)
        except Exception:  # one broken case must not cost the others
            traceback.print_exc()
            failed.append(case.name)
            continue
        rows += [row] if row else []
        if row and arguments.out:  # after each case, so that an interrupted suite keeps its rows
            write_atomically(arguments.out, json.dumps(rows, indent=2).encode())
    if rows:
        from experiments.benchmarks.summary import table  # late: each side imports this module

        print(table(rows))
    if failed or not rows:
        sys.exit(
            f"Error: {', '.join(failed)} failed." if failed else "Error: no case could be run."
        )


def _measure_or_skip(case: Case) -> dict[str, Any] | None:
    if missing := [name for name in case.data if not data_folder(name).is_dir()]:
        print(f"{case.name}: skipped, BNN_JAX_DATA has no folder {missing[0]}", file=sys.stderr)
        return None
    print(f"{case.name} ...", file=sys.stderr)
    try:
        start = time.perf_counter()
        return measure(case) | {"case_s": time.perf_counter() - start}
    except ModuleNotFoundError as error:
        print(f"{case.name}: skipped, {error.name} comes with the bench extra", file=sys.stderr)
        return None


if __name__ == "__main__":
    main()
