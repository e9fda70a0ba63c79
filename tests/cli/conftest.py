import io
import json
import shlex
import types
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bnn_jax.cli.main import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs commands in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        capsys.readouterr()
        main(shlex.split(command))
        return capsys.readouterr()

    def fit(flags="", views="--view=x.csv --view=y.csv"):
        run(f"fit {views} --out=out --overwrite --shrinkage=0 --n_permutations=39 {flags}")
        return json.loads(Path("out/metrics.json").read_text())

    def table(command):
        text = dict.fromkeys(["id", "query", "candidate"], str)
        return pd.read_csv(io.StringIO(run(command).out), dtype=text)

    return types.SimpleNamespace(run=run, fit=fit, table=table)


@pytest.fixture
def tables(cli):
    """x.csv and y.csv, which share one strong factor, and their frames."""
    rng = np.random.default_rng(0)
    factor, ids = rng.normal(size=(60, 1)), pd.Index([f"{n:03}" for n in range(60)], name="id")
    frames = [
        pd.DataFrame(2 * factor + rng.normal(size=(60, len(names))), ids, list(names))
        for names in ("abcd", "uvw")
    ]
    frames[0].to_csv("x.csv")
    frames[1].sample(frac=1, random_state=0).to_csv("y.csv")
    return frames
