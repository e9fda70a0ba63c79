import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.linalg

from bnn_jax import CCA, load
from bnn_jax.cli import fit


def canonical_correlations(x, y):
    x, y = (np.asarray(view) - np.asarray(view).mean(axis=0) for view in (x, y))
    return np.cos(scipy.linalg.subspace_angles(x, y))[::-1][:2]


def test_rows_are_joined_by_id_and_the_id_is_no_feature(cli, tables):
    figures = cli.fit()
    np.testing.assert_allclose(figures["correlations"], canonical_correlations(*tables))
    expected = CCA(shrinkage=0).cross_validate(tables)
    np.testing.assert_allclose(figures["held_out"]["correlations"], expected)
    assert figures["held_out"]["real_components"] == 1
    assert load("out/model.safetensors").feature_names_in_ == [list("abcd"), list("uvw")]


def test_the_stored_flags_repeat_the_fit(cli, tables):
    tables[0].T.to_csv("my x.csv")
    figures = cli.fit("--transpose='my x' --seed=3", "--view='my x.csv' --view=y.csv")
    np.testing.assert_allclose(figures["correlations"], canonical_correlations(*tables))
    cli.run("fit --flagfile=out/flags.cfg --out=again")
    assert json.loads(Path("again/metrics.json").read_text()) == figures
    cli.run("fit --flagfile=out/flags.cfg --view=y.csv --view=x.csv --notranspose --out=other")
    assert load("other/model.safetensors").feature_names_in_[0] == list("uvw")


def test_links_that_pair_the_rows_equal_the_join(cli, tables):
    Path("links.csv").write_text("".join(f"{name},{name}\n" for name in tables[0].index))
    figures = cli.fit("--links=links.csv --locality=none")
    np.testing.assert_allclose(figures["correlations"], canonical_correlations(*tables))
    assert figures["method"] == "cdmca" and figures["held_out"]["real_components"] == 1


def test_rows_are_dropped_only_on_request_and_reported(cli, tables):
    x, y = tables
    x.iloc[3, 1] = np.nan
    x.to_csv("x.csv")
    y.iloc[:-2].to_csv("y.csv")
    with pytest.raises(SystemExit, match=r"x.csv, row 60, column 'id': the id '058' is not in y"):
        cli.fit()
    with pytest.raises(SystemExit, match=r"x.csv, row 5, column 3 \('b'\) is empty"):
        cli.fit("--unmatched=drop")
    figures = cli.fit("--unmatched=drop --missing=drop")
    kept = x.iloc[:-2].dropna()
    np.testing.assert_allclose(
        figures["correlations"], canonical_correlations(kept, y.loc[kept.index])
    )
    assert all(name in " ".join(figures["notes"]) for name in ["'003'", "'058'", "'059'"])
    imputed = cli.fit("--unmatched=drop --missing=impute")["correlations"]
    x = x.iloc[:-2]
    np.testing.assert_allclose(imputed, canonical_correlations(x.fillna(x.mean()), y.iloc[:-2]))


def test_covariates_give_partial_correlations(cli, tables):
    rng = np.random.default_rng(1)
    about = pd.DataFrame({"Batch": np.arange(60) % 3, "age": rng.normal(size=60)}, tables[0].index)
    about.iloc[::-1].to_csv("about.csv")
    design = np.c_[np.eye(3)[about.Batch], about.age]
    residuals = [view - design @ np.linalg.lstsq(design, view)[0] for view in tables]
    figures = cli.fit("--metadata=about.csv --covariates=batch,age")
    np.testing.assert_allclose(figures["correlations"], canonical_correlations(*residuals))


@pytest.mark.parametrize("row_numbers", [False, True])
@pytest.mark.parametrize("headings", [("mouse", "mouse"), ("mouse", "animal"), ("id", "animal")])
def test_numeric_ids_are_never_paired_by_position(cli, tables, headings, row_numbers):
    for name, frame, heading in zip("xy", [tables[0], tables[1][::-1]], headings, strict=True):
        frame = frame.set_axis(frame.index.astype(int).rename(heading) * 7 + 100)
        frame.reset_index().to_csv(f"{name}.csv", index=row_numbers)
    names = ",".join(dict.fromkeys(headings))
    with pytest.raises(SystemExit, match=f"--id_column='{names}'"):
        cli.fit()
    figures = cli.fit(f"--id_column={names}")
    np.testing.assert_allclose(figures["correlations"], canonical_correlations(*tables))


def test_metadata_without_ids_needs_the_views_in_one_order(cli, tables):
    pd.DataFrame({"batch": np.arange(60) % 2}).to_csv("about.csv", index=False)
    with pytest.raises(SystemExit, match=r"about.csv has no ids"):
        cli.fit("--metadata=about.csv --covariates=batch")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--view=absent.csv", "absent.csv does not exist"),
        ("--view=short.npy", "60 rows and short.npy has 59"),
        ("--label=ab", "no table has a column 'ab'"),
        ("--covariates=a --covariates=b", "one list, with commas"),
        ("--n_components=4", "rank of view 'y'"),
        ("--epochs=3", "--epochs is for --method=bridge"),
        ("--locality=auto", "--locality is for --method=cdmca"),
        ("--transpose=z", "no view 'z'"),
        ("--encoding=klingon", "no --encoding"),
        ("--out=x.csv", "not a folder"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(cli, tables, flags, message):
    np.save("short.npy", np.ones((59, 2)))
    before = set(Path().iterdir())
    with pytest.raises(SystemExit, match=message):
        cli.fit(flags)
    assert set(Path().iterdir()) == before


def test_earlier_results_survive_a_second_run_and_a_failed_one(cli, tables, monkeypatch):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    def full_disk(path, _):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    cli.fit()
    before = files()
    with pytest.raises(SystemExit, match="--overwrite"):
        cli.fit("--nooverwrite")
    monkeypatch.setattr(fit, "save_pipeline", full_disk)
    with pytest.raises(SystemExit, match="No space"):
        cli.fit("--seed=1")
    assert files() == before


def test_help_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "bnn_jax", "fit", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "bnn-jax fit --view=" in result.stdout and "--covariates" in result.stdout
    assert "repeat this option" not in result.stdout
    assert "numpy" not in result.stderr and "polars" not in result.stderr


def test_nutrimouse(cli, data_dir):
    folder = data_dir / "nutrimouse"
    views = f"--view='{folder}/gene.csv' --view='{folder}/lipid.csv'"
    figures = cli.fit(f"--shrinkage=auto --metadata='{folder}/diet.csv' --label=diet", views)
    assert figures["held_out"]["correlations"][0] > 0.8 and figures["correlations"][0] < 0.999
