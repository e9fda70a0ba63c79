"""What a command asks for: its settings, and the grid of runs."""

import dataclasses
import itertools
import math
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from absl import flags

from bnn_jax.flags.flagfile import Assignment, read_command_line
from bnn_jax.flags.typed import as_text, define_flags, flag
from bnn_jax.flags.values import Given, last_values, parse_value

SHIPPED = Path(__file__).parents[1] / "flags"
MAX_RUNS = 10_000


@dataclasses.dataclass(frozen=True)
class Options:
    """The flags of every experiment."""

    workdir: Path | None = flag(
        None, "Where results go, and where the same command resumes. Default: a folder in runs/."
    )
    seeds: tuple[int, ...] = flag((0,), "One run for each.", at_least=0, at_most=2**31 - 1)
    sweep: str | None = flag(
        None, "NAME=A,B,C runs each value of a flag; repeat it for a grid. A list is written 8:16."
    )
    coordinator: str | None = flag(None, "For several hosts: HOST:PORT of process 0, or auto.")
    num_processes: int | None = flag(None, "For several hosts: how many.", at_least=1)
    process_id: int | None = flag(None, "For several hosts: this one's number.", at_least=0)


class Setting(NamedTuple):
    """One point of the grid."""

    swept: dict[str, Any]
    config: Any

    @property
    def name(self) -> str:
        return " ".join(f"{name}={as_text(value)}" for name, value in self.swept.items())


class Command(NamedTuple):
    options: Options
    settings: list[Setting]


def parse_command(config: type, arguments: Sequence[str]) -> Command:
    """Reads and checks every flag and every point of the grid."""
    registry = define_flags(config, Options)
    sweepable = {f.name for f in dataclasses.fields(config) if f.metadata["role"] == "result"}
    given = [
        _parse_axis(registry, each, sweepable)
        if each.name == "sweep"
        else parse_value(registry, each)
        for each in read_command_line(arguments, registry, SHIPPED)
    ]
    values: dict[str, Any] = {}
    axes: dict[str, list[Any]] = {}
    for name, value, assignment in last_values(registry, given).values():
        (axes if assignment.name == "sweep" else values)[name] = value
    option_names = {field.name for field in dataclasses.fields(Options)}
    options = Options(**{name: values.pop(name) for name in option_names & set(values)})
    if len(set(options.seeds)) < len(options.seeds):
        raise ValueError(f"--seeds repeats a seed: {as_text(options.seeds)}.")
    n_runs = len(options.seeds) * math.prod(map(len, axes.values()))
    if n_runs > MAX_RUNS:
        raise ValueError(f"That is {n_runs:,} runs, past the limit of {MAX_RUNS:,}. Split it up.")
    grid = [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]
    return Command(options, [Setting(swept, config(**values, **swept)) for swept in grid])


def _parse_axis(registry: flags.FlagValues, sweep: Assignment, sweepable: set[str]) -> Given:
    name, equals, texts = sweep.text.partition("=")
    if not equals or name not in sweepable:
        raise ValueError(
            f"{sweep.where}: --sweep must be NAME=A,B,C, not {sweep.text!r}. NAME is one of "
            f"{', '.join(sorted(sweepable))}."
        )
    is_list = "a list" in registry[name].parser.flag_type()
    values = [
        parse_value(
            registry, sweep._replace(name=name, text=text.replace(":", ",") if is_list else text)
        ).value
        for text in texts.split(",")
    ]
    if len(set(values)) < len(values):
        raise ValueError(f"{sweep.where}: --sweep={sweep.text} repeats a value.")
    return Given(name, values, sweep)


def check_effects(settings: Sequence[Setting], effects: Sequence[Hashable]) -> None:
    """Refuses a swept flag that changes nothing: it would read as a finding of no difference."""
    for name in settings[0].swept:
        effects_along: dict[tuple, list[Hashable]] = {}
        for setting, effect in zip(settings, effects, strict=True):
            others = tuple(value for other, value in setting.swept.items() if other != name)
            effects_along.setdefault(others, []).append(effect)
        if all(len(along) > 1 and len(set(along)) == 1 for along in effects_along.values()):
            raise ValueError(
                f"The swept values of --{name} all give the same run with these flags."
            )
