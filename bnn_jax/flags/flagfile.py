"""Command lines and flagfiles, as a flat list of assignments that know where they came from.

absl's own reader is not used: it drops the flag after a byte-order mark, keeps comments and quotes
in values, and looks for a nested flagfile in the working directory.
"""

import difflib
import itertools
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from absl import flags


class Assignment(NamedTuple):
    name: str
    text: str
    files: tuple[Path, ...]  # its flagfile, after those that include it; none on the command line
    where: str  # for messages


def read_command_line(
    arguments: Sequence[str], registry: flags.FlagValues, shipped: Path | None = None
) -> list[Assignment]:
    """Every assignment in order, with each flagfile's in the place of its `--flagfile`.

    The flagfiles in the folder `shipped` are found by their bare names.
    """

    def expand(words: Sequence[str], where: str, files: tuple[Path, ...]) -> Iterator[Assignment]:
        for name, text in _pairs(words, registry, where):
            if name != "flagfile":
                yield Assignment(name, text, files, where)
                continue
            path = _find(text, where, files, shipped)
            found: list[Assignment] = []
            for number, line in enumerate(_read_lines(path), 1):
                place = f"{path}, line {number}"
                found += expand(_split(line, place), place, (*files, path))
            if not found:
                raise ValueError(f"{where}: the flagfile {path} holds no flags.")
            yield from found

    return list(expand(arguments, "the command line", ()))


def _pairs(
    words: Sequence[str], registry: flags.FlagValues, where: str
) -> Iterator[tuple[str, str]]:
    remaining = list(words)
    while remaining:
        word = remaining.pop(0)
        if not word.startswith("-"):
            raise ValueError(
                f"{where}: {word!r} is not a flag. Write --name=value, with quotes around a value "
                "that has spaces."
            )
        name, equals, text = word.lstrip("-").partition("=")
        name = name.replace("-", "_").lower()
        negated = name.removeprefix("no").lstrip("_")
        if (
            name not in registry
            and not equals
            and negated in registry
            and registry[negated].boolean
        ):
            yield negated, "false"
        elif name not in registry and name != "flagfile":
            close = difflib.get_close_matches(name, [*registry, "flagfile"], n=1)
            hint = f"Did you mean --{close[0]}?" if close else "See --help."
            raise ValueError(f"{where}: there is no flag --{name}. {hint}")
        elif equals:
            yield name, text
        elif remaining and not remaining[0].startswith("--"):
            yield name, remaining.pop(0)
        elif name in registry and registry[name].boolean:
            yield name, "true"
        else:
            raise ValueError(f"{where}: --{name} needs a value.")


def _find(text: str, where: str, open_files: tuple[Path, ...], shipped: Path | None) -> Path:
    """Beside the flagfile that names it, then in the working directory, then among ours."""
    given = Path(text).expanduser()
    candidates = [file.parent / given for file in open_files[-1:]] + [given]
    if shipped and given.parent in (Path(), Path(*shipped.parts[-2:])):
        candidates += [shipped / given.name, shipped / f"{given.name}.cfg"]
    path = next((path for path in candidates if path.exists() and not path.is_dir()), None)
    if path is None:
        names = sorted(path.name for path in shipped.glob("*.cfg")) if shipped else []
        hint = f" These are built in: {', '.join(names)}." if names else ""
        raise ValueError(f"{where}: there is no flagfile {text!r}.{hint}")
    if any(path.samefile(file) for file in open_files):
        raise ValueError(f"{where}: {path} includes itself.")
    return path


def _read_lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise ValueError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from None


def _split(line: str, where: str) -> list[str]:
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "_", line).partition("#")[0]
    if re.search(r"(^|[\s=])[\u2018\u201c]", unquoted):
        raise ValueError(f'{where}: curly quotes would become part of the value. Use plain " ones.')
    line = re.sub(r"^(-[\w-]+)\s+=\s*", r"\1=", line.strip().removesuffix(" \\"))
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.whitespace += "\u00a0"
    # A backslash belongs to a Windows path, and a # inside a word to that word.
    lexer.escape = lexer.commenters = ""
    try:
        if line.startswith(("#", "//")):
            return []
        return list(itertools.takewhile(lambda word: not re.match("#|//$", word), lexer))
    except ValueError:
        raise ValueError(f"{where}: a quote is not closed.") from None
