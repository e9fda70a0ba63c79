"""From a command line to a summary: the one path that every experiment takes."""

import contextlib
import dataclasses
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
from tqdm.auto import tqdm

from experiments.harness import devices, workdir
from experiments.harness.command import Command, help_text, parse_command
from experiments.harness.experiment import Experiment, Outcome, Run
from experiments.harness.fingerprint import fingerprint
from experiments.harness.settings import as_json
from experiments.harness.summary import write_summary


def main(experiment: Experiment, arguments: Sequence[str] | None = None) -> None:
    """Runs `experiment` from flags. Bad input ends in a short message and a non-zero status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if {"--help", "-h", "--helpfull", "--helpshort"} & set(arguments):
        print(help_text(experiment.config))
        return
    with short_errors():
        command = parse_command(experiment.config, arguments)
        devices.use_two_cpu_devices()
        devices.join_hosts(command.options)
        outcomes = run_command(experiment, command)
    if all(outcome.diverged for outcome in outcomes):
        sys.exit("Error: no run has a result, because training diverged.")


@contextlib.contextmanager
def short_errors() -> Iterator[None]:
    """Turns what a user can cause into an exit with one message."""
    try:
        yield
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("\nStopped. Run the same command again to continue.", file=sys.stderr)
        sys.exit(130)


def run_command(experiment: Experiment, command: Command) -> list[Outcome]:
    """Does the runs that the workdir lacks, then writes and prints the summary of them all."""
    settings, seeds = command.settings, command.options.seeds
    swept = list(settings[0].swept)

    def data_key(config: Any) -> tuple[Any, ...]:
        return tuple(getattr(config, name) for name in experiment.data_flags)

    data = {}
    for setting in settings:
        if data_key(setting.config) not in data:
            data[data_key(setting.config)] = experiment.load(setting.config)
        experiment.check(setting.config, data[data_key(setting.config)])
    checksums = {key: fingerprint(loaded) for key, loaded in data.items()}
    root = command.options.workdir or workdir.default_workdir(
        experiment.name, settings, list(checksums.values())
    )
    runs = [
        Run(
            setting.config,
            seed,
            setting.name,
            folder,
            folder / "checkpoints",
            len(settings) * len(seeds),
        )
        for setting in settings
        for seed in seeds
        for folder in [workdir.run_folder(root, setting, seed)]
    ]
    leads = jax.process_index() == 0
    with workdir.locked(root) if leads else tempfile.TemporaryDirectory() as scratch:
        workdir.check_owner(
            root, experiment.name, runs, swept, [checksums[data_key(run.config)] for run in runs]
        )
        outcomes = {run.name: outcome for run in runs if (outcome := workdir.finished_outcome(run))}
        devices.agree(
            sorted(outcomes),
            list(checksums.values()),
            [(run.name, as_json(run.config, "result")) for run in runs],
        )
        if outcomes:
            print(f"{len(outcomes)} of {len(runs)} runs are already finished in {root}.")
        pending = [run for run in runs if run.name not in outcomes]
        if scratch:  # the other hosts do the same work, but only the first one's files are kept
            pending = [
                dataclasses.replace(run, folder=Path(scratch, str(i)))
                for i, run in enumerate(pending)
            ]
        for key, loaded in data.items():
            sharing = [run for run in pending if data_key(run.config) == key]
            for run in sharing:
                workdir.claim(run, experiment.name, swept, checksums[key])
            for run, outcome in experiment.run_all(sharing, loaded) if sharing else ():
                workdir.save_outcome(run, outcome)
                outcomes[run.name] = outcome
                if outcome.diverged:
                    tqdm.write(f"{run.name}: {outcome.diverged}", sys.stderr)
        ordered = [outcomes[run.name] for run in runs]
        if leads:
            print(write_summary(root, experiment, runs, ordered))
    return ordered
