import json
import sys

import pytest

from experiments.benchmarks import __main__ as suite
from experiments.benchmarks import summary
from experiments.benchmarks.wide import applying, evaluation, files, linked


def quality(work):
    return work.quality(work.call())


def row(name, ours, peer=None, **more):
    fields = {"s": ours, "first_call_s": 2.0, "quality": {"held_out": 0.5}, "peak_memory_mb": 1200}
    peers = fields | {"s": peer} if peer else dict.fromkeys(fields)
    sides = {f"ours_{k}": v for k, v in fields.items()} | {f"peer_{k}": v for k, v in peers.items()}
    return {"name": name, "peer": peer and "rival", **sides, **more}


@pytest.mark.parametrize(
    ("kind", "locality", "search"),
    [
        ("sparse", None, ""),
        ("skewed", None, ""),
        ("paired", "full", ""),
        ("paired", 7, "Faiss"),
        ("paired", 7, "scikit-learn"),
    ],
)
def test_the_scipy_baseline_solves_our_problem(kind, locality, search):
    shape = {"kind": kind, "rows": 211, "columns": (19, 13)}
    ours = quality(linked.ours(locality, **shape))
    assert quality(linked.baseline(locality, search, **shape)) == pytest.approx(ours, rel=1e-5)


@pytest.mark.parametrize("job", ["transform", "score"])
def test_cca_zoo_applies_the_same_model(job):
    pytest.importorskip("cca_zoo")
    ours, theirs = (quality(side(job, 101, (19, 13))) for side in (applying.ours, applying.zoo))
    assert ours == pytest.approx(theirs)


def test_the_peers_read_the_same_values_and_find_the_same_partners():
    for reader in ("polars", "pandas"):
        assert quality(files.table(reader, 31, 5)) == pytest.approx(
            quality(files.table("ours", 31, 5))
        )
    assert quality(files.images("numpy", 131)) == quality(files.images("ours", 131))
    shape = {"rows": 211, "columns": 5}
    assert quality(evaluation.faiss_recall(**shape)) == quality(evaluation.our_recall(**shape))


def test_the_table_marks_what_is_short_of_both_targets():
    rows = [row("a", 1, 2), row("b", 1, 1.5), row("c", 1, 1.1, limit_s=0.9), row("d", 0.002)]
    cells = [line.split("|") for line in summary.table(rows).splitlines()[2:]]
    assert [own[5].strip() for own in cells] == ["2", "**1.5**", "1.1", ""]
    assert cells[3][3].strip() == "2 ms"
    _, met, short, *_ = summary.plot(rows).axes[0].lines
    assert (list(met.get_xdata()), list(short.get_xdata())) == ([2, 1.1], [1.5])


def test_a_failed_case_costs_no_other_its_row(tmp_path, monkeypatch):
    def measure(case):
        if case.name.endswith("usual"):
            raise RuntimeError("broken")
        return row(case.name, 1, 2)

    out = tmp_path / "rows.json"
    monkeypatch.setattr(suite, "measure", measure)
    monkeypatch.setattr(sys, "argv", ["benchmarks", "--only=wide_idx", f"--out={out}"])
    with pytest.raises(SystemExit, match="wide_idx_usual failed"):
        suite.main()
    names = [own["name"] for own in json.loads(out.read_bytes())]
    assert names == ["wide_idx_small", "wide_idx_large"]
