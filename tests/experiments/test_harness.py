"""Sweeps, summaries and the workdir, through an experiment that costs nothing."""

import csv
import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

from experiments.harness import Experiment, Outcome, flag, main, one_by_one
from experiments.harness.workdir import locked


@dataclasses.dataclass(frozen=True)
class Config:
    slope: float = flag(1.0, "Negative ones diverge on seed 1.")
    name: str = flag("plain", "Of the data.")
    source: Path | None = flag(None, "The data.", role="means")
    save: bool = flag(False, "One more file.", role="output")


def score(slope, seed):
    return slope * (seed + 1) ** 2


@pytest.fixture
def sweep(tmp_path):
    """Runs a command in tmp_path / "out"; returns the names of the runs that it had to do."""

    def run_command(*arguments):
        done = []

        def run_one(run, _data):
            done.append(run.name)
            if run.config.save and run.seed == 9:
                raise OSError("No space left")
            if run.config.slope < 0 and run.seed == 1:
                return Outcome({}, diverged="It blew up.")
            return Outcome({"score": score(run.config.slope, run.seed)})

        def load(config):
            return config.name, config.source and np.loadtxt(config.source)

        main(
            Experiment("toy", Config, load, one_by_one(run_one), ("name",)),
            [f"--workdir={tmp_path / 'out'}", *arguments],
        )
        return done

    return run_command


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_intervals_and_paired_differences_equal_scipys(sweep, tmp_path, capsys):
    sweep("--seeds=0,1,2,3", "--sweep=slope=1,3,-2")
    out = tmp_path / "out"
    summary = json.loads((out / "summary.json").read_text())
    first, second, broken = summary["aggregates"]
    base, steep = (score(slope, np.arange(4)) for slope in (1, 3))
    for got, expected in [
        (first["metrics"]["score"], scipy.stats.ttest_1samp(base, 0)),
        (second["differences"]["score"], scipy.stats.ttest_rel(steep, base)),
        (
            broken["differences"]["score"],
            scipy.stats.ttest_rel(-2 * base[[0, 2, 3]], base[[0, 2, 3]]),
        ),
    ]:
        interval = got["mean"] - got["ci95"], got["mean"] + got["ci95"]
        assert interval == pytest.approx(tuple(expected.confidence_interval(0.95)))
    assert [run["diverged"] for run in summary["runs"]].count("It blew up.") == 1
    assert summary["runs"][5]["flags"]["slope"] == 3
    assert summary["runs"][5]["metrics"] == {"score": 12}
    assert "jax" in summary["versions"]
    rows = list(csv.DictReader((out / "summary.csv").read_text().splitlines()))
    assert [float(row["mean"]) for row in rows[:2]] == [7.5, 22.5]
    assert "3 (1 diverged)" in capsys.readouterr().out
    assert "| +15.000 ± 20.869 |" in (out / "summary.md").read_text()
    assert r"+15.000 $\pm$ 20.869" in (out / "summary.tex").read_text()
    assert (out / "summary.png").read_bytes().startswith(b"\x89PNG")


def test_swept_text_stays_text_and_stays_in_the_workdir(sweep, tmp_path):
    sweep(r"--sweep=name=../../a|b,$\bad{_$")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert r"a\|b" in (tmp_path / "out/summary.md").read_text()
    assert r"\$\textbackslash{}bad\{\_\$" in (tmp_path / "out/summary.tex").read_text()


def test_only_what_is_new_is_run(sweep):
    assert sweep("--sweep=slope=1", "--seeds=0") == ["slope=1.0 seed 0"]
    assert sweep("--sweep=slope=1", "--seeds=0") == []
    assert sweep("--sweep=slope=1", "--seeds=0,1") == ["slope=1.0 seed 1"]
    assert sweep("--sweep=slope=2,1", "--seeds=0") == ["slope=2.0 seed 0"]
    assert sweep("--sweep=slope=1", "--save") == ["slope=1.0 seed 0"]
    assert sweep("--sweep=slope=1") == []


def test_a_runs_flagfile_repeats_it(sweep, tmp_path):
    sweep("--slope=2", '--name=Ann\'s "big" run #1', "--seeds=3")
    assert sweep(f"--flagfile={tmp_path / 'out/seed_3/flags.cfg'}") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--slope=2"], "--slope=1.0, not 2.0"),
        (["--slope=2", "--seeds=7"], "--slope=1.0, not 2.0"),
        (["--sweep=slope=1,2"], "holds other results"),
    ],
)
def test_other_settings_are_refused_and_nothing_changes(sweep, tmp_path, arguments, message):
    sweep()
    before = contents(tmp_path)
    with pytest.raises(SystemExit, match=message):
        sweep(*arguments)
    assert contents(tmp_path) == before


def test_data_is_known_by_its_content_not_its_path(sweep, tmp_path):
    for name, text in [("a", "1 2"), ("moved", "1 2"), ("b", "1 3")]:
        (tmp_path / name).write_text(text)
    sweep(f"--source={tmp_path / 'a'}")
    assert sweep(f"--source={tmp_path / 'moved'}") == []
    for seeds in ("0", "1"):
        with pytest.raises(SystemExit, match="other data"):
            sweep(f"--source={tmp_path / 'b'}", f"--seeds={seeds}")


@pytest.mark.parametrize("name", ["summary.csv", "seed_0/notes.txt"])
def test_somebody_elses_files_are_not_overwritten(sweep, tmp_path, name):
    (tmp_path / "out" / name).parent.mkdir(parents=True)
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(SystemExit, match="holds other results"):
        sweep()
    assert list(contents(tmp_path).values()) == [b"mine"]


def test_a_workdir_in_use_is_refused(sweep, tmp_path):
    with locked(tmp_path / "out"), pytest.raises(SystemExit, match="Another process"):
        sweep()
    assert sweep() == ["seed 0"]


def test_a_command_whose_every_run_diverged_fails(sweep):
    with pytest.raises(SystemExit, match="diverged"):
        sweep("--slope=-1", "--seeds=1")


def test_more_values_of_a_flag_that_selects_data(sweep):
    sweep("--sweep=name=a,b")
    assert sweep("--sweep=name=c,a") == ["name=c seed 0"]


def test_a_failure_to_write_more_files_keeps_the_result(sweep):
    sweep("--seeds=9")
    with pytest.raises(SystemExit, match="No space"):
        sweep("--seeds=9", "--save")
    assert sweep("--seeds=9") == []


@pytest.mark.parametrize("name", ["metrics.json", "run.json"])
def test_a_damaged_record_is_named(sweep, tmp_path, name):
    sweep()
    (tmp_path / "out/seed_0" / name).write_text("{}")
    with pytest.raises(SystemExit, match=f"{name} is damaged"):
        sweep()
