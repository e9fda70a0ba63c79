"""Which file to read, how to read it, and how to speak of it."""

import dataclasses
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from unicodedata import normalize

MAX_CELLS = 500_000_000
_LISTED = 5


@dataclasses.dataclass(frozen=True)
class Dialect:
    """What settles a file that could be read in two ways. Each is a flag of the same name."""

    encoding: str = "utf-8"
    separator: str = "auto"
    decimal: Literal["auto", "point", "comma"] = "auto"
    header: Literal["auto"] | bool = "auto"


class Source(NamedTuple):
    path: Path
    part: str | None = None  # a workbook's sheet, or an archive's array

    @classmethod
    def of(cls, given: Path) -> "Source":
        """From FILE or FILE:PART."""
        file, _, part = str(given).rpartition(":")
        if given.is_file():
            return cls(given)
        if Path(file).is_file():
            return cls(Path(file), part)
        raise ValueError(
            f"{given} is not a file." if given.exists() else f"{given} does not exist."
        )

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def name(self) -> str:
        return self.part or Path(self.path.name.removesuffix(".gz")).stem

    def __str__(self) -> str:
        return f"{self.path}:{self.part}" if self.part else str(self.path)

    def choose_part(self, parts: Sequence[str], kind: str) -> str:
        wanted = list(parts) if self.part is None else [p for p in parts if p == self.part]
        if not parts:
            raise ValueError(f"{self.path} holds no {kind} with data.")
        if len(wanted) != 1:
            raise ValueError(
                f"Say which {kind} of {self.path} to read, as in {self.path}:{parts[0]}. "
                f"It holds {listing(parts)}."
            )
        return wanted[0]

    def check_size(self, size: int, limit: int, unit: str) -> None:
        if size > limit:
            raise ValueError(
                f"{self} is past the limit of {limit:,} {unit}. Use a part of it, or "
                "save it as NPY, or as a sparse NPZ if it is mostly zeros."
            )


def find_name(wanted: str, names: Sequence[str]) -> int | None:
    """The place of a name; failing that, of the only one that differs from it just in case."""
    wanted = normalize("NFC", wanted) if wanted not in names else wanted
    if wanted in names:
        return names.index(wanted)
    alike = [place for place, name in enumerate(names) if name.casefold() == wanted.casefold()]
    return alike[0] if len(alike) == 1 else None


def first_repeat(names: Iterable[str]) -> tuple[int, int] | None:
    seen: dict[str, int] = {}
    for place, name in enumerate(names):
        if seen.setdefault(name, place) != place:
            return seen[name], place
    return None


def listing(names: Collection[str]) -> str:
    shown = ", ".join(quoted(name) for name in list(names)[:_LISTED])
    return shown + (f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else "")


def quoted(text: str) -> str:
    """Short, and with no control character for a terminal to obey."""
    return repr(re.sub(r"(?s)(?<=^.{60}).{4,}", "...", str(text)))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
