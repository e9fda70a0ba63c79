"""From a command line to a summary: the one path that every experiment takes."""

import dataclasses
import itertools
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from bnn_jax.bridge.interrupts import on_interrupt
from bnn_jax.cli.errors import short_errors
from bnn_jax.flags.typed import as_json
from bnn_jax.flags.values import HELP_FLAGS, help_text
from bnn_jax.linalg.lazy_jax import when_jax_loads
from experiments.harness import devices, workdir
from experiments.harness.command import Command, Options, Setting, check_effects, parse_command
from experiments.harness.experiment import Experiment, Outcome, Run
from experiments.harness.fingerprint import fingerprint
from experiments.harness.summary import write_summary

_MEMORY_CURE = "Try smaller batches or towers, or fewer --runs_at_once."


def main(experiment: Experiment, arguments: Sequence[str] | None = None) -> None:
    """Runs `experiment` from flags. Bad input ends in a short message and a non-zero status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if HELP_FLAGS & set(arguments):
        print(help_text(experiment.config, Options))
        return
    with (
        short_errors(_MEMORY_CURE, "Run the same command again to continue."),
        on_interrupt(signal.default_int_handler),
    ):
        command = parse_command(experiment.config, arguments)
        when_jax_loads(devices.use_two_cpu_devices)
        devices.join_hosts(command.options)
        outcomes = run_command(experiment, command)
    if all(outcome.diverged for outcome in outcomes):
        sys.exit("Error: no run has a result, because training diverged.")


def run_command(experiment: Experiment, command: Command) -> list[Outcome]:
    """Does the runs that the workdir lacks, then writes and prints the summary of them all."""
    settings, swept = command.settings, list(command.settings[0].swept)
    data = _load(experiment, settings)
    root = command.options.workdir or workdir.default_workdir(
        experiment, settings[0], data[settings[0].name].checksum
    )
    runs = []
    for setting, seed in itertools.product(settings, command.options.seeds):
        folder = workdir.run_folder(root, setting, seed)
        runs.append(Run(setting.config, seed, setting.name, folder, folder / "checkpoints"))
    checksums = [data[run.setting].checksum for run in runs]
    leads = devices.is_first_host()
    with workdir.locked(root) if leads else tempfile.TemporaryDirectory() as scratch:
        workdir.check_owner(root, experiment, runs, swept, checksums)
        outcomes = {run.name: outcome for run in runs if (outcome := workdir.finished_outcome(run))}
        devices.agree(
            sorted(outcomes), checksums, [(r.name, as_json(r.config, "result")) for r in runs]
        )
        if outcomes:
            print(f"{len(outcomes)} of {len(runs)} runs are already finished in {root}.")
        pending: dict[_Data, list[Run]] = {}
        for index, run in enumerate(runs):
            if run.name not in outcomes:
                if scratch:  # every host does the work, but only the first one's files are kept
                    run = dataclasses.replace(run, folder=Path(scratch, str(index)))
                workdir.claim(run, experiment.name, swept, checksums[index])
                pending.setdefault(data[run.setting], []).append(run)
        for shared, sharing in pending.items():
            for run, outcome in experiment.run_all(sharing, shared.content):
                outcomes[run.name] = workdir.save_outcome(run, outcome)
                if outcome.diverged:
                    tqdm.write(f"{run.name}: {outcome.diverged}", sys.stderr)
        ordered = [outcomes[run.name] for run in runs]
        if leads:
            print(write_summary(root, experiment, runs, ordered))
    return ordered


@dataclasses.dataclass(frozen=True, eq=False)
class _Data:
    content: Any
    checksum: str


def _load(experiment: Experiment, settings: Sequence[Setting]) -> dict[str, _Data]:
    """Each setting's data, by the setting's name. Every setting is checked against its data."""
    loaded: dict[tuple, _Data] = {}
    by_name, effects = {}, []
    for setting in settings:
        key = tuple(getattr(setting.config, name) for name in experiment.data_flags)
        if key not in loaded:
            content = experiment.load(setting.config)
            loaded[key] = _Data(content, fingerprint(content))
        by_name[setting.name] = data = loaded[key]
        effects.append(
            (experiment.check(setting.config, data.content) or setting.name, data.checksum)
        )
    check_effects(settings, effects)
    return by_name
