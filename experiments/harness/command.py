"""What a command asks for: its settings, and the grid of runs."""

import dataclasses
import itertools
import math
import textwrap
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from absl import flags

from experiments.harness.flagfile import Assignment, read_command_line
from experiments.harness.settings import as_text, define_flags, flag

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
    values: dict[str, Any] = {}
    axes: dict[str, list[Any]] = {}
    earlier: dict[str, tuple[Assignment, Any]] = {}
    for assignment in read_command_line(arguments, registry):
        if assignment.name == "sweep":
            name, value = _parse_axis(registry, assignment, sweepable)
        else:
            name, value = assignment.name, _parse_value(registry, assignment)
        if name in earlier and earlier[name][1] != value:
            _check_override(name, earlier[name][0], assignment)
        earlier[name] = assignment, value
        values.pop(name, None)
        axes.pop(name, None)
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


def help_text(config: type) -> str:
    """The config's docstring, then each flag with its default."""
    registry = define_flags(config, Options)
    lines = [
        " ".join((config.__doc__ or "").split()),
        "",
        "--flagfile=FILE\n    Flags, one a line, or a built-in file. Later flags override it.",
    ]
    for name in registry:
        definition = registry[name]
        text = f"{definition.help} ({definition.parser.flag_type()})"
        lines.append(f"--{name}={as_text(definition.default)}")
        lines.append(textwrap.fill(text, 96, initial_indent="    ", subsequent_indent="    "))
    return "\n".join(lines)


def _parse_value(registry: flags.FlagValues, assignment: Assignment) -> Any:
    try:
        return registry[assignment.name].parser.parse(assignment.text)
    except ValueError as error:
        raise ValueError(f"{assignment.where}: --{assignment.name} {error}.") from None


def _parse_axis(
    registry: flags.FlagValues, sweep: Assignment, sweepable: set[str]
) -> tuple[str, list[Any]]:
    name, equals, texts = sweep.text.partition("=")
    if not equals or name not in sweepable:
        raise ValueError(
            f"{sweep.where}: --sweep must be NAME=A,B,C, not {sweep.text!r}. NAME is one of "
            f"{', '.join(sorted(sweepable))}."
        )
    is_list = isinstance(registry[name].default, tuple)
    values = [
        _parse_value(
            registry, sweep._replace(name=name, text=text.replace(":", ",") if is_list else text)
        )
        for text in texts.split(",")
    ]
    if len(set(values)) < len(values):
        raise ValueError(f"{sweep.where}: --sweep={sweep.text} repeats a value.")
    return name, values


def _check_override(name: str, first: Assignment, second: Assignment) -> None:
    """Overriding is for flags after a flagfile. Anything else would drop a flag by accident."""
    if first.files != second.files[: len(first.files)]:
        return
    if first.files != second.files:
        raise ValueError(
            f"{first.where}: --{name} would be overridden by {second.where}. "
            "Put it after --flagfile."
        )
    if first.files or name == "seeds":
        raise ValueError(f"{second.where}: --{name} is already set, at {first.where}. Keep one.")
    if "sweep" in (first.name, second.name):
        raise ValueError(f"--{name} is swept, and also given again. Keep one.")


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
