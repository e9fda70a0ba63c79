"""The folder of a sweep: whose it is, and which of its runs are done.

A run's folder gets `run.json` (its flags and its data's checksum) before anything else, and
`metrics.json` after everything else.
"""

import contextlib
import dataclasses
import hashlib
import json
import urllib.parse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock

from bnn_jax.data.atomic import write_atomically
from bnn_jax.flags.typed import as_flagfile, as_json, as_text
from experiments.harness.command import Setting
from experiments.harness.experiment import Experiment, Outcome, Run

FORMAT_VERSION = 1
_CLAIM_KEYS = ("format_version", "experiment", "swept", "flags", "data")
_ELSEWHERE = "Give another --workdir, or delete this one."


def default_workdir(experiment: Experiment, setting: Setting, checksum: str) -> Path:
    """The same for the same settings and data, and another for any others."""
    swept = sorted(setting.swept)
    fixed = {k: v for k, v in as_json(setting.config, "result").items() if k not in swept}
    data = None if set(swept) & set(experiment.data_flags) else checksum
    digest = hashlib.sha256(json.dumps([fixed, swept, data]).encode()).hexdigest()
    return Path("runs") / f"{experiment.name}-{digest[:8]}"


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
        raise ValueError(
            f"Another process is using {workdir}. Wait for it or end it "
            "(it may be suspended), or give another --workdir."
        ) from None
    with lock:
        yield


def check_owner(
    workdir: Path,
    experiment: Experiment,
    runs: Sequence[Run],
    swept: Sequence[str],
    checksums: Sequence[str],
) -> None:
    """Raises unless all that the workdir holds belongs to this sweep, or to more of it."""
    claims = {
        path.parent: _read(path, _CLAIM_KEYS)
        for path in workdir.glob("*/" * len(swept) + "seed_*/run.json")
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

    def which_data(flags: dict[str, Any]) -> str:
        return json.dumps([flags[name] for name in swept if name in experiment.data_flags])

    checksum_of = {
        which_data(as_json(run.config)): c for run, c in zip(runs, checksums, strict=True)
    }
    for folder, claim in claims.items():
        if claim["format_version"] > FORMAT_VERSION:
            raise ValueError(f"{folder} was written by a newer bnn_jax. Upgrade to use it.")
        if (claim["experiment"], sorted(claim["swept"])) != (experiment.name, sorted(swept)):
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
        if claim["data"] != checksum_of.get(which_data(stored), claim["data"]):
            raise ValueError(f"{workdir} holds runs on other data ({folder}). {_ELSEWHERE}")


def claim(run: Run, experiment: str, swept: Sequence[str], checksum: str) -> None:
    """Marks the run's folder as this run's."""
    run.folder.mkdir(parents=True, exist_ok=True)
    flags = as_json(run.config)
    record = {"experiment": experiment, "seed": run.seed, "swept": list(swept), "flags": flags}
    write_json(
        run.folder / "run.json", {"format_version": FORMAT_VERSION, **record, "data": checksum}
    )
    flagfile = f"{as_flagfile(run.config)}--seeds={run.seed}\n"
    write_atomically(run.folder / "flags.cfg", flagfile.encode())


def save_outcome(run: Run, outcome: Outcome) -> Outcome:
    """Returns what is stored: a run that came back only for more files keeps its first outcome."""
    stored, written = _stored_outcome(run)
    metrics = {name: float(value) for name, value in outcome.metrics.items()}
    kept = stored or dataclasses.replace(outcome, metrics=metrics)
    outputs = sorted(written | _outputs(run))
    write_json(run.folder / "metrics.json", dataclasses.asdict(kept) | {"outputs": outputs})
    return kept


def finished_outcome(run: Run) -> Outcome | None:
    """The outcome of a run that has ended and has written every file that is now asked for."""
    stored, written = _stored_outcome(run)
    return stored if _outputs(run) <= written else None


def write_json(path: Path, content: Any) -> None:
    write_atomically(path, (json.dumps(content, indent=2) + "\n").encode())


def _outputs(run: Run) -> set[str]:
    return {name for name, asked in as_json(run.config, "output").items() if asked}


def _stored_outcome(run: Run) -> tuple[Outcome | None, set[str]]:
    if not (run.folder / "metrics.json").exists():
        return None, set()
    fields = [field.name for field in dataclasses.fields(Outcome)]
    stored = _read(run.folder / "metrics.json", [*fields, "outputs"])
    return Outcome(*(stored[name] for name in fields)), set(stored["outputs"])


def _read(path: Path, keys: Sequence[str]) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        return {key: content[key] for key in keys}
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is damaged. Delete {path.parent} to repeat that run.") from None
