"""Frozen dataclasses as flags: a field's type says how its text is read."""

import dataclasses
import math
import shlex
import types
import typing
from pathlib import Path
from typing import Any, Literal

from absl import flags

# A "result" flag makes another run. A "means" flag says only how or where a run is done, so it
# may change between two tries at it. An "output" flag asks a run for one more file.
Role = Literal["result", "means", "output"]


def flag(
    default: Any,
    help: str,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
    role: Role = "result",
    repeated: bool = False,
) -> Any:
    """A dataclass field that is also a flag.

    Its type is bool, int, float, str, Path, a Literal of strings, a tuple of one of those (written
    with commas), or a union of them. None in a union is written "none". A `repeated` flag is a
    tuple that is given once for each item, so its items may hold commas.
    """
    metadata = {"help": help, "bounds": (at_least, at_most), "role": role, "repeated": repeated}
    return dataclasses.field(default=default, metadata=metadata)


def define_flags(*configs: type) -> flags.FlagValues:
    """The fields as absl flags. Each command has its own registry, so names never clash."""
    registry = flags.FlagValues()
    for config in configs:
        kinds = typing.get_type_hints(config)
        for field in dataclasses.fields(config):
            kind, repeated = kinds[field.name], field.metadata["repeated"]
            parts = typing.get_args(kind)
            definition: flags.Flag = (flags.MultiFlag if repeated else flags.Flag)(
                _TypedParser(parts[0] if repeated else kind, field.metadata["bounds"]),
                flags.ArgumentSerializer(),
                field.name,
                field.default if repeated else as_text(field.default),
                field.metadata["help"],
                boolean=bool in (kind, *parts),
            )
            flags.DEFINE_flag(definition, registry, module_name=config.__name__)
    return registry


def as_text(value: Any) -> str:
    """A value as it is written in a flag."""
    if isinstance(value, tuple | list):
        return ",".join(map(as_text, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def as_flagfile(config: Any, changed_only: bool = False) -> str:
    """The lines that give this config again."""
    lines = []
    for field in dataclasses.fields(config):
        value = getattr(config, field.name)
        if value != field.default or not changed_only:
            items = value if field.metadata["repeated"] else [value]
            lines += [f"--{field.name}={shlex.quote(as_text(item))}\n" for item in items]
    return "".join(lines)


def as_json(config: Any, role: Role | None = None) -> dict[str, Any]:
    """The values of a config's flags, or of those with one role, as JSON holds them."""

    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return [plain(item) for item in value]
        return str(value) if isinstance(value, Path) else value

    fields = [
        field for field in dataclasses.fields(config) if role in (None, field.metadata["role"])
    ]
    return {field.name: plain(getattr(config, field.name)) for field in fields}


class _TypedParser(flags.ArgumentParser):
    def __init__(self, kind: Any, bounds: tuple[float | None, float | None]) -> None:
        self.kind, self.bounds = kind, bounds

    def parse(self, argument: str) -> Any:
        try:
            return self._parse(self.kind, argument.strip())
        except ValueError:
            raise ValueError(f"must be {self.flag_type()}, not {argument!r}") from None

    def flag_type(self) -> str:
        return self._describe(self.kind)

    def _parse(self, kind: Any, text: str) -> Any:
        origin, parts = typing.get_origin(kind), typing.get_args(kind)
        if origin in (typing.Union, types.UnionType):
            for part in sorted(parts, key=lambda part: part is not types.NoneType):
                try:
                    return self._parse(part, text)
                except ValueError:
                    continue
            raise ValueError(text)
        if origin is tuple:
            return tuple(self._parse(parts[0], item.strip()) for item in text.split(","))
        if origin is Literal:
            return flags.EnumParser(parts, case_sensitive=False).parse(text)
        if kind is bool:
            return flags.BooleanParser().parse(text)
        if kind is types.NoneType and text.lower() == "none":
            return None
        if kind in (int, float) and math.isfinite(float(text)):
            parser = flags.IntegerParser if kind is int else flags.FloatParser
            return parser(*self.bounds).parse(text)  # type: ignore[arg-type]
        if text and (kind is str or (kind is Path and "://" not in text)):
            return Path(text).expanduser() if kind is Path else text
        raise ValueError(text)

    def _describe(self, kind: Any) -> str:
        origin, parts = typing.get_origin(kind), typing.get_args(kind)
        if origin is tuple:
            return f"a list with commas, each {self._describe(parts[0])}"
        if origin is not None:
            return " or ".join(
                part if origin is Literal else self._describe(part) for part in parts
            )
        if kind in (int, float):
            limits = zip(("at least", "at most"), self.bounds, strict=True)
            words = [f"{word} {bound}" for word, bound in limits if bound is not None]
            return ", ".join(["a whole number" if kind is int else "a number", *words])
        return {
            bool: "true or false",
            str: "text",
            Path: "a path on this machine",
            types.NoneType: "none",
        }[kind]
