"""The folder of a sweep: whose it is, and which of its runs are done.

A run's folder gets `run.json` (its flags and its data's checksum) before anything else, and
`metrics.json` after everything else.
"""

import contextlib
import dataclasses
import hashlib
import json
import shlex
import urllib.parse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock

from bnn_jax.data.atomic import write_atomically
from experiments.harness.command import Setting
from experiments.harness.experiment import Outcome, Run
from experiments.harness.settings import as_json, as_text

FORMAT_VERSION = 1
_ELSEWHERE = "Give another --workdir, or delete this one."


def default_workdir(experiment: str, settings: Sequence[Setting], checksums: Sequence[str]) -> Path:
    """The same for the same settings and data, and another for any others."""
    swept = sorted(settings[0].swept)
    fixed = {k: v for k, v in as_json(settings[0].config, "result").items() if k not in swept}
    digest = hashlib.sha256(json.dumps([fixed, swept, sorted(set(checksums))]).encode()).hexdigest()
    return Path("runs") / f"{experiment}-{digest[:8]}"


def run_folder(workdir: Path, setting: Setting, seed: int) -> Path:
    parts = [f"{name}={as_text(value)}" for name, value in sorted(setting.swept.items())]
    return workdir.joinpath(
        *(urllib.parse.quote(part, safe="=,+") for part in parts), f"seed_{seed}"
    )


@contextlib.contextmanager
def locked(workdir: Path) -> Iterator[None]:
    """Holds the workdir. The system frees it when the process ends, however it ends."""
    workdir.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(workdir / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise ValueError(f"Another process is using {workdir}. Give another --workdir.") from None
    with lock:
        yield


def check_owner(
    workdir: Path,
    experiment: str,
    runs: Sequence[Run],
    swept: Sequence[str],
    checksums: Sequence[str],
) -> None:
    """Raises unless all that the workdir holds belongs to this sweep, or to more of it."""
    claims = {
        path.parent: _read(path) for path in workdir.glob("*/" * len(swept) + "seed_*/run.json")
    }
    strangers = [path for path in workdir.glob("**/seed_*/run.json") if path.parent not in claims]
    strangers += [] if claims else workdir.glob("summary*")
    strangers += [
        path for run in runs if run.folder not in claims for path in run.folder.glob("[!.]*")
    ]
    if strangers:
        raise ValueError(f"{workdir} holds other results ({strangers[0]}). {_ELSEWHERE}")
    config = runs[0].config
    defaults, wanted = as_json(type(config)(), "result"), as_json(config, "result")
    checksum_of = {run.folder: checksum for run, checksum in zip(runs, checksums, strict=True)}
    for folder, claim in claims.items():
        if claim["format_version"] > FORMAT_VERSION:
            raise ValueError(f"{folder} was written by a newer bnn_jax. Upgrade to use it.")
        if (claim["experiment"], sorted(claim["swept"])) != (experiment, sorted(swept)):
            raise ValueError(
                f"{workdir} holds another experiment or sweep ({folder}). {_ELSEWHERE}"
            )
        # A flag that the run's release did not have yet stood at its default.
        stored = defaults | claim["flags"]
        changes = [
            f"--{name}={as_text(stored[name])}, not {as_text(value)}"
            for name, value in wanted.items()
            if name not in swept and stored[name] != value
        ]
        if changes:
            raise ValueError(f"{workdir} holds runs with {'; '.join(changes)}. {_ELSEWHERE}")
        if claim["data"] not in ([checksum_of[folder]] if folder in checksum_of else checksums):
            raise ValueError(f"{workdir} holds runs on other data ({folder}). {_ELSEWHERE}")


def claim(run: Run, experiment: str, swept: Sequence[str], checksum: str) -> None:
    """Marks the run's folder as this run's, and as unfinished."""
    run.folder.mkdir(parents=True, exist_ok=True)
    (run.folder / "metrics.json").unlink(missing_ok=True)
    flags = as_json(run.config)
    record = {"experiment": experiment, "seed": run.seed, "swept": list(swept), "flags": flags}
    write_json(
        run.folder / "run.json", {"format_version": FORMAT_VERSION, **record, "data": checksum}
    )
    lines = [
        f"--{name}={shlex.quote(as_text(value))}\n"
        for name, value in {**flags, "seeds": run.seed}.items()
    ]
    write_atomically(run.folder / "flags.cfg", "".join(lines).encode())


def save_outcome(run: Run, outcome: Outcome) -> None:
    metrics = {name: float(value) for name, value in outcome.metrics.items()}
    write_json(run.folder / "metrics.json", dataclasses.asdict(outcome) | {"metrics": metrics})


def finished_outcome(run: Run) -> Outcome | None:
    """The outcome of a run that has ended and has written every file that is now asked for."""
    if not (run.folder / "metrics.json").exists():
        return None
    stored = _read(run.folder / "run.json")["flags"]
    if any(asked and not stored.get(name) for name, asked in as_json(run.config, "output").items()):
        return None
    return Outcome(**_read(run.folder / "metrics.json"))


def write_json(path: Path, content: Any) -> None:
    write_atomically(path, (json.dumps(content, indent=2) + "\n").encode())


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise ValueError(f"{path} is damaged. Delete {path.parent} to repeat that run.") from None
