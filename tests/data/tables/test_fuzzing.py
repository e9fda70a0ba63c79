"""Whatever a file holds, it is read rightly or refused by name."""

import csv
import io
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnn_jax.cli.commands import Fit
from bnn_jax.data.tables import lines
from bnn_jax.data.tables.link_table import read_links
from bnn_jax.data.tables.source import Dialect, Source
from bnn_jax.data.tables.view import Roles, View, read_view
from bnn_jax.flags.typed import as_flagfile
from bnn_jax.flags.values import parse_config

N = 60
PIECES = ["id", "a", "b", "0", "1", "007", "2.5", "1,5", "NA", "", " ", '"', "é", "weight", "from"]
SPELLINGS = ["a{}", '{}" pipe', 'a"b"{}', ' "a,{}"', ' "a{}"', '"a\n{}"']
CELLS = st.sampled_from(PIECES)
SOUP = st.builds(
    lambda rows, separator, end: end.join(separator.join(row) for row in rows),
    st.lists(st.lists(CELLS, max_size=4), max_size=6),
    st.sampled_from(",;\t "),
    st.sampled_from(["\n", "\r\n", "\r"]),
)


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    def write_text(text, name="soup.txt"):
        (path := tmp_path_factory.getbasetemp() / name).write_bytes(text.encode())
        return Source(path)

    return write_text


@settings(max_examples=N)
@given(SOUP, st.booleans())
def test_any_text_is_a_view_or_is_refused_by_name(write, text, transposed):
    try:
        view = read_view(write(text), Dialect(), Roles(transposed=transposed))
    except ValueError as error:
        assert "soup.txt" in str(error)
    else:
        assert len(set(view.row_names)) == view.n_rows > 0


@settings(max_examples=N)
@given(SOUP)
def test_any_text_is_links_or_is_refused_by_name(write, text):
    views = {"v": View("v", np.zeros((3, 1)), (1,), ids=np.array(["a", "1", "007"], object))}
    try:
        links = read_links(write(text), views, None, Dialect(), drop=True)
    except ValueError as error:
        assert "soup.txt" in str(error)
    else:
        assert links.matrix.nnz > 0


@settings(max_examples=N)
@given(
    st.sampled_from(["", "Study", '5" disks', '"Two\nlines"', "\n"]),
    st.lists(st.sampled_from(SPELLINGS), min_size=2),
    st.lists(st.sampled_from(["\n", "\r\n", "\r", "\n\n"]), min_size=1),
)
def test_stray_quotes_and_mixed_line_ends_lose_no_row(write, title, spellings, ends):
    written = [title, "id,x,y", *(f"{name.format(n)},{n},0.5" for n, name in enumerate(spellings))]
    text = "".join(line + ends[n % len(ends)] for n, line in enumerate(written))
    rows = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)
    view = read_view(write(text, "quotes.csv"), Dialect(), Roles())
    assert list(view.ids) == [row[0] for row in rows if len(row) == 3][1:]
    assert view.values.tolist() == [[n, 0.5] for n in range(len(spellings))]


@settings(max_examples=N)
@given(st.text("ab #'\"\\=/-é\u201c", min_size=1).map(str.strip).filter(bool))
def test_a_written_flagfile_gives_the_same_flags(write, label):
    flags = Fit(label=label)
    assert parse_config(Fit, [f"--flagfile={write(as_flagfile(flags), 'f.cfg').path}"]) == flags


@settings(max_examples=N)
@given(st.lists(st.sampled_from([*"-= \n'\"#,1", "--view", "--seed", "--notranspose", "--"])))
def test_any_flagfile_is_read_or_is_refused_by_name(write, pieces):
    try:
        parse_config(Fit, [f"--flagfile={write(''.join(pieces), 'soup.cfg').path}"])
    except ValueError as error:
        assert "soup.cfg" in str(error)


@settings(max_examples=N)
@given(st.text("é\r\n", min_size=1), st.integers(1, 5))
def test_lines_are_counted_as_python_does_wherever_a_block_ends(write, text, block):
    with mock.patch.object(lines, "_BLOCK", block):
        assert lines.survey(write(text), Dialect(), 1).n_lines == len(text.splitlines())
