import csv
import gzip
import io
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from bnn_jax.data.tables import lines
from bnn_jax.data.tables.source import Dialect, Source
from bnn_jax.data.tables.view import Roles, read_view

CLEAN = "sample,a,b\n007,1.5,-2\nNA,0.25,1200\ncafé,3,4\n"
IDS, VALUES = ["007", "NA", "café"], [[1.5, -2], [0.25, 1200], [3, 4]]
FRAME = pd.DataFrame(VALUES, pd.Index(IDS, name="sample"), ["a", "b"])


def read_path(path, roles=None, **dialect):
    return read_view(Source.of(Path(path)), Dialect(**dialect), roles or Roles())


@pytest.fixture
def read(tmp_path):
    def read_content(content, roles=None, name="t.csv", **dialect):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_path(tmp_path / name, roles, **dialect)

    return read_content


def assert_clean(view):
    assert (list(view.ids), view.columns, view.values.tolist()) == (IDS, ["a", "b"], VALUES)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("\n", ",\n"),
        "Study 12,,\nExported by Ann, in May\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("sample", ""),
        CLEAN.replace("sample,", "").replace(",", "\t"),
        CLEAN.replace("1200", '"1,200.0"').replace("-", "\u2212"),
        CLEAN.replace("é", "e\u0301"),
        "a,sample,b\n1.5,007,-2\n0.25,NA,1200\n3,café,4",
        ",wine,a,b\n0,007,1.5,-2\n1,NA,0.25,1200\n2,café,3,4",
        ",PatientID,a,b\n0,007,1.5,-2\n1,NA,0.25,1200\n2,café,3,4",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(read, content):
    assert_clean(read(content))


def test_flags_settle_what_is_ambiguous(read):
    assert_clean(read(CLEAN.encode("cp1252"), encoding="cp1252"))
    assert_clean(read(CLEAN.encode("utf-16"), encoding="utf-16"))
    assert_clean(read("gene,007,NA,café\na,1.5,0.25,3\nb,-2,1200,4", Roles(transposed=True)))
    ambiguous = "id\tx\na\t1,234\nb\t5"
    assert read(ambiguous, decimal="comma").values[0, 0] == 1.234
    assert read(ambiguous, decimal="point").values[0, 0] == 1234
    spectra = "400,410,420\n0.1,0.5,0.2\n0.3,0.1,0.7"
    assert read(spectra, header=True).columns == ["400", "410", "420"]
    assert read(spectra, header=False).n_rows == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "--encoding=cp1252"),
        (CLEAN.encode("utf-16"), "--encoding=utf-16"),
        (("id,x\n" + "".join(f"r{n},1\n" for n in range(3000)) + "é,2").encode("cp1252"), "--enc"),
        ("Title\n\n" + CLEAN.replace("0.25", "oops"), r"t.csv, row 5, column 2 \('a'\): 'oops'"),
        (CLEAN.replace("café", "007"), r"row 4, column 1 .*'007' is a duplicate of row 2"),
        (CLEAN.replace("NA", ""), "row 3, column 1 .* the id is empty"),
        (CLEAN.replace("1200", "1,200"), "row 3 has 4 cells"),
        (CLEAN.replace("1200", "inf"), "row 3, column 3 .* infinite"),
        (CLEAN.replace("NA", '"NA'), "quote"),
        (CLEAN.replace(",b", ",a"), "column 3 .* has the name of column 2"),
        (CLEAN + "Total,4.75,1202", "row 5 is called 'Total'"),
        ("id\tx\na\t1,234\nb\t5", "--decimal"),
        ("id;x\na;4.201\nb;987", "row 2.*--decimal"),
        (CLEAN + "Mean,1.6,401\nSD,1.4,692", "row 5 is called 'Mean'"),
        (",mouse_id,x\n0,7,0.5\n1,7,0.1", "'7' is a duplicate"),
        ("id;x\na;0,5\nb;1.234", "row 3.*--decimal"),
        ("400,410,420\n0.1,0.5,0.2\n0.3,0.1,0.7", "--header"),
        ("mouse,x\n" + "".join(f"{n},0.5\n" for n in range(12)), "--id_column='mouse'"),
        ("id,x\n", "no rows"),
        ("\n", "empty"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_refused_with_its_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_table_without_a_header_keeps_its_first_row(read):
    values = np.random.default_rng(0).normal(size=(9, 4))
    for delimiter in ", \t":
        np.savetxt(text := io.StringIO(), values, delimiter=delimiter)
        np.testing.assert_array_equal(read(text.getvalue(), name="t.txt").values, values)
    np.testing.assert_array_equal(read(pd.DataFrame(values).to_csv(index=False)).values, values)


def test_a_label_that_is_also_the_id_still_joins_the_rows(read):
    assert_clean(read(CLEAN, Roles(annotations=["Sample"])))


def test_semicolons_suggest_decimal_commas(read):
    assert read("id;x\na;5,123\nb;12,345").values[:, 0].tolist() == [5.123, 12.345]
    assert read("id;x\na;5.123\nb;12.345").values[:, 0].tolist() == [5.123, 12.345]
    assert read("id;x\na;4.201\nb;987", decimal="comma").values[:, 0].tolist() == [4201, 987]


def test_a_measurement_headed_like_a_row_number_is_a_feature(read):
    assert read("NO,O3\n0.5,2.5\n0.7,1.5").columns == ["NO", "O3"]
    assert read("No,O3\n5,2.5\n7,1.5").columns == ["O3"]


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("Entrez gene", [7157, 672]),
        ("ncbi", [n * 37 % 101 for n in range(12)]),
        ("shift", np.arange(12) + 0.5),
    ],
)
def test_numbered_features_are_no_sample_of_a_transposed_table(read, heading, names):
    values = np.random.default_rng(0).normal(size=(len(names), 3))
    frame = pd.DataFrame(values, pd.Index(names, name=heading), IDS)
    view = read(frame.assign(remark="a gene").to_csv(), Roles(transposed=True))
    assert list(view.ids) == IDS and view.columns == [str(name) for name in names]
    assert view.values.tolist() == values.T.tolist() and "'remark'" in view.notes[0]
    assert read(frame.to_csv(index=False), Roles(transposed=True)).n_rows == 3


def test_parquet_keeps_ids_that_pandas_stores_as_a_range(tmp_path):
    FRAME.set_axis(pd.RangeIndex(3, 0, -1, name="id")).to_parquet(tmp_path / "t.parquet")
    assert list(read_path(tmp_path / "t.parquet").ids) == ["3", "2", "1"]


def test_a_transposed_table_reports_the_place_in_its_file(read):
    with pytest.raises(ValueError, match=r"row 3 \('b'\), column 2: 'x'"):
        read("gene,s1,s2\na,1,2\nb,x,4\n", Roles(transposed=True))


@settings(max_examples=40)
@given(
    st.lists(st.text('ab0 ,;"\t=é', min_size=1).map("s{}.".format), min_size=2, unique=True),
    st.sampled_from(",;\t"),
    st.integers(0, 99),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, ids, separator, seed):
    values = np.random.default_rng(seed).normal(size=(len(ids), 2)) * 10.0 ** (seed % 20 - 10)
    path = tmp_path_factory.getbasetemp() / "round.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [[name, *row] for name, row in zip(ids, values.tolist(), strict=True)]
        csv.writer(file, delimiter=separator).writerows([["id", "a", "b"], *rows])
    view = read_path(path)
    assert (list(view.ids), view.values.tolist()) == (ids, values.tolist())


def test_workbooks_parquet_and_gzip(tmp_path, read):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as book:
        FRAME.to_excel(book, sheet_name="first", startrow=2, startcol=1)
        FRAME.T.to_excel(book, sheet_name="second")
    assert_clean(read_path(tmp_path / "t.xlsx:first"))
    assert_clean(read_path(tmp_path / "t.xlsx:second", Roles(transposed=True)))
    with pytest.raises(ValueError, match=r"which sheet .* 'first', 'second'"):
        read_path(tmp_path / "t.xlsx")
    FRAME.rename_axis(None).to_parquet(tmp_path / "t.parquet")
    assert_clean(read_path(tmp_path / "t.parquet"))
    assert_clean(read(gzip.compress(CLEAN.encode()), name="t.csv.gz"))


def test_arrays(tmp_path):
    values = np.array(VALUES)
    np.save(tmp_path / "t.npy", values)
    np.savez(tmp_path / "t.npz", x=values, y=values.T)
    scipy.sparse.save_npz(tmp_path / "sparse.npz", scipy.sparse.coo_array(values))
    scipy.io.savemat(tmp_path / "t.mat", {"x": values, "s": scipy.sparse.csc_array(values)})
    for name in ["t.npy", "t.npz:x", "t.mat:x"]:
        assert read_path(tmp_path / name).values.tolist() == VALUES
    for name in ["sparse.npz", "t.mat:s"]:
        assert read_path(tmp_path / name).values.toarray().tolist() == VALUES
    assert read_path(tmp_path / "t.npz:y", Roles(transposed=True)).values.tolist() == VALUES
    np.save(tmp_path / "objects.npy", np.array([{}]))
    with pytest.raises(ValueError, match="Python objects"):
        read_path(tmp_path / "objects.npy")


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "npy", "npz", "mat", "csv.gz"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 is not what it seems" * 9])
def test_a_damaged_file_is_named(read, suffix, content):
    with pytest.raises(ValueError, match=f"bad.{suffix}"):
        read(content, name=f"bad.{suffix}")


def test_a_mat_file_that_would_crash_scipy_is_refused(read):
    scipy.io.savemat(file := io.BytesIO(), {"x": np.array(VALUES)})
    of_doubles, of_no_type = (struct.pack("=2I", kind, 48) for kind in (9, 0))
    with pytest.raises(ValueError, match=r"t.mat is damaged"):
        read(file.getvalue().replace(of_doubles, of_no_type), name="t.mat")


def test_a_stray_sparse_index_and_a_broken_array_header_are_refused(tmp_path, read):
    parts = {"data": [1.0], "indices": [10**6], "indptr": [0, 1, 1], "shape": [2, 2]}
    np.savez(tmp_path / "t.npz", format="csc", **parts)
    with pytest.raises(ValueError, match=r"t.npz is damaged"):
        read_path(tmp_path / "t.npz")
    np.save(array := io.BytesIO(), VALUES)
    with pytest.raises(ValueError, match=r"t.npy is damaged"):
        read(array.getvalue().replace(b"}", b"{"), name="t.npy")


def test_a_small_file_that_unpacks_past_a_limit_is_refused(tmp_path, read, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write(10**6, 25, "stray")
    scipy.sparse.save_npz(tmp_path / "t.npz", scipy.sparse.coo_array((10**10, 2)))
    monkeypatch.setattr(lines, "MAX_CELLS", 1000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a,b\n" + b"1,2\n" * 1000))
    for name in ["t.xlsx", "t.npz", "t.csv.gz"]:
        with pytest.raises(ValueError, match=f"{name} is past the limit"):
            read_path(tmp_path / name)


def test_a_file_past_the_limit_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(lines, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="past the limit of 10"):
        read(b"\xff" * 11)


def test_a_line_longer_than_pythons_limit_on_a_cell_is_read(read):
    values = np.arange(3 * 12_000).reshape(3, -1) + 1e6 + 0.125
    view = read(pd.DataFrame(values, FRAME.index).add_prefix("gene").to_csv())
    np.testing.assert_array_equal(view.values, values)


def test_titles_padded_to_a_wide_tables_width_are_skipped(read):
    values = np.random.default_rng(0).normal(size=(3, 1201))
    titles = f"Note{',' * 1201}\n" * 15
    view = read(titles + pd.DataFrame(values, FRAME.index).add_prefix("gene").to_csv())
    np.testing.assert_array_equal(view.values, values)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_many_titles_above_a_wide_table_are_skipped(read, separator):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(31, 101))).add_prefix("nm")
    titles = "".join(f"Setting {n}\n" for n in range(20))
    view = read(titles + frame.to_csv(sep=separator, index_label="id"))
    np.testing.assert_array_equal(view.values, frame)


def test_a_space_before_a_quote_is_skipped_far_down_the_file(read):
    view = read("id,x\n" + "".join(f"r{n},0.5\n" for n in range(99)) + ' "last", "2.5"')
    assert (view.ids[-1], view.values[-1, 0]) == ("last", 2.5)
