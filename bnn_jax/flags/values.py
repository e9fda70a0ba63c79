"""From assignments to values: what overrides what, and the text of `--help`."""

import inspect
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from absl import flags

from bnn_jax.flags.flagfile import Assignment, read_command_line
from bnn_jax.flags.typed import as_text, define_flags

ConfigT = TypeVar("ConfigT")
HELP_FLAGS = frozenset({"--help", "-h", "--helpfull", "--helpshort"})


class Given(NamedTuple):
    name: str  # of the flag that is set, which for a sweep is not the assignment's own
    value: Any
    assignment: Assignment


def parse_config(config: type[ConfigT], arguments: Sequence[str]) -> ConfigT:
    registry = define_flags(config)
    given = [parse_value(registry, each) for each in read_command_line(arguments, registry)]
    return config(**{name: each.value for name, each in last_values(registry, given).items()})


def parse_value(registry: flags.FlagValues, assignment: Assignment) -> Given:
    try:
        value = registry[assignment.name].parser.parse(assignment.text)
    except ValueError as error:
        raise ValueError(f"{assignment.where}: --{assignment.name} {error}.") from None
    return Given(assignment.name, value, assignment)


def last_values(registry: flags.FlagValues, given: Iterable[Given]) -> dict[str, Given]:
    """Each flag's final value. A repeated flag adds up within one file or the command line."""
    final: dict[str, Given] = {}
    for later in given:
        earlier = final.pop(later.name, None)
        if isinstance(registry[later.name], flags.MultiFlag):
            items = (later.value,)
            if earlier and earlier.assignment.files == later.assignment.files:
                items, earlier = earlier.value + items, None
            later = later._replace(value=items)
        if earlier and earlier.value != later.value:
            _check_override(later.name, earlier.assignment, later.assignment, later.value)
        final[later.name] = later
    return final


def help_text(config: type, *more: type) -> str:
    """The config's docstring, then each flag with its default."""
    registry = define_flags(config, *more)
    lines = [
        inspect.cleandoc(config.__doc__ or ""),
        "",
        "--flagfile=FILE\n    Flags, one a line. Later flags override it.",
    ]
    for name in registry:
        definition = registry[name]
        repeated = isinstance(definition, flags.MultiFlag)
        meaning = str(definition.help).partition(";\n")[0]  # absl adds a line to a repeated flag
        text = f"{meaning} ({'repeatable' if repeated else definition.parser.flag_type()})"
        lines.append(f"--{name}={'...' if repeated else as_text(definition.default)}")
        lines.append(textwrap.fill(text, 96, initial_indent="    ", subsequent_indent="    "))
    return "\n".join(lines)


def _check_override(name: str, first: Assignment, second: Assignment, value: Any) -> None:
    """Overriding is for flags after a flagfile. Anything else would drop a flag by accident."""
    if first.files != second.files[: len(first.files)]:
        return
    if first.files != second.files:
        raise ValueError(
            f"{first.where}: --{name} would be overridden by {second.where}. "
            "Put it after --flagfile."
        )
    if not first.files and "sweep" in (first.name, second.name):
        raise ValueError(f"--{name} is swept, and also given again. Keep one.")
    if first.files or isinstance(value, tuple):
        cure = "Give one list, with commas" if isinstance(value, tuple) else "Keep one"
        raise ValueError(f"{second.where}: --{name} is already set, at {first.where}. {cure}.")
