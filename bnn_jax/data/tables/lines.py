"""The lines of a text file, and what separates their cells."""

import codecs
import csv
import gzip
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TextIO

import numpy as np

from bnn_jax.data.tables.header import SAMPLE_ROWS
from bnn_jax.data.tables.source import MAX_CELLS, Dialect, Source

MAX_BYTES = 2_000_000_000
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_PADDING = "".join(SEPARATORS.values()) + '"\n'
_LONG_LINE, _LEAD_OF_LONG_LINES = 1000, 10
_BLOCK, _TAIL = 2**17, 256
_SPACED_QUOTE = re.compile(rb'[,;\t|\r\n\xbf] +"')  # \xbf ends a byte-order mark


class Survey(NamedTuple):
    n_lines: int
    has_spaced_quotes: bool  # a space before a cell's opening quote, which Polars does not skip


def first_lines(source: Source, dialect: Dialect) -> list[str]:
    """Enough to show the table's layout. Of a wide table, fewer are enough."""
    source.check_size(source.path.stat().st_size, MAX_BYTES, "bytes")
    lines, n_long, has_started = [], 0, False
    with open_text(source, dialect) as file:
        for line in file:
            if "\0" in line:
                raise UnicodeError
            lines.append(line)
            has_started = has_started or not line.isspace()
            n_long += len(line.strip(_PADDING)) > _LONG_LINE
            lead = n_long - (len(lines) - n_long)  # the table's rows must outvote its titles
            if lead == _LEAD_OF_LONG_LINES or (has_started and len(lines) >= SAMPLE_ROWS):
                break
    return lines


def survey(source: Source, dialect: Dialect, width: int) -> Survey:
    """Checks the limits before any cell is stored: a small gzip file may hold more than memory."""
    n_lines, has_spaced_quotes, tail = 0, False, b"\n"
    with open_text(source, dialect) as file:
        read = file.buffer.read if is_utf8(dialect) else lambda size: file.read(size).encode()
        while block := read(_BLOCK):
            n_lines += _count_line_ends(block) - (tail[-1:] + block[:1] == b"\r\n")
            if b'"' in block and b' "' in (text := tail + block):
                has_spaced_quotes = has_spaced_quotes or bool(_SPACED_QUOTE.search(text))
            tail = (tail + block[-_TAIL:])[-_TAIL:]
            source.check_size(file.buffer.tell(), MAX_BYTES, "bytes")
            source.check_size(n_lines * width, MAX_CELLS, "cells")
    return Survey(n_lines + (tail[-1:] not in b"\r\n"), has_spaced_quotes)


def _count_line_ends(block: bytes) -> int:
    """LF, CR LF or a lone CR. NumPy counts them several times as fast as `bytes.count`."""
    codes = np.frombuffer(block, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in block:
        ends |= (codes == ord("\r")) & ~np.append(ends[1:], False)
    return int(np.count_nonzero(ends))


def find_separator(lines: Sequence[str], may_be_space: bool) -> str:
    """The one that splits the most rows into one number of cells."""

    def agreement(separator: str) -> int:
        try:
            widths = Counter(len(row) for row in split(lines, separator) if any(row))
        except csv.Error:  # it leaves a long line as one huge cell
            return 0
        return next((count for width, count in widths.most_common(1) if width > 1), 0)

    head = "".join(lines)
    present = [each for each in SEPARATORS.values() if each != " " and each in head]
    if present == [","] and not may_be_space:
        return ","
    scores = {separator: agreement(separator) for separator in present}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    return " " if may_be_space and agreement(" ") else ","


def split(lines: Iterable[str], separator: str, strict: bool = False) -> list[list[str]]:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    return [list(map(str.strip, row)) for row in rows]


def is_utf8(dialect: Dialect) -> bool:
    return codecs.lookup(dialect.encoding).name.startswith("utf-8")


def open_text(source: Source, dialect: Dialect) -> TextIO:
    opener: Callable[..., TextIO] = gzip.open if source.path.suffix.lower() == ".gz" else open
    return opener(source.path, "rt", encoding="utf-8-sig" if is_utf8(dialect) else dialect.encoding)
