import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from experiments import custom, harness


def follow(cli, page):
    """Runs the page's code and commands in their order. Returns its text and its variables."""
    text, names = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8"), {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, names)
            continue
        for line in block.replace("\\\n", "").splitlines():
            if line.startswith("python -m experiments.custom "):
                harness.main(custom.EXPERIMENT, shlex.split(line)[3:])
            else:
                cli.run(line.removeprefix("bnn-jax "))
    return text, names


def read_json(path):
    return json.loads(Path(path).read_text())


def test_paired_tables(cli):
    text, _ = follow(cli, "tutorial-tables.md")
    plain, within = (read_json(f"{out}/metrics.json")["held_out"] for out in ("wines", "within"))
    assert f"from {plain['correlations'][0]:.2f} to {within['correlations'][0]:.2f}" in text
    assert within["real_components"] > 0
    assert pd.read_csv("places.csv").shape == (8, 5) and len(pd.read_csv("matches.csv")) == 24
    runs = read_json("sweep/summary.json")["runs"]
    assert len({run["metrics"]["total_correlation"] for run in runs}) == 4
    assert runs[0]["metrics"]["first_correlation"] == pytest.approx(plain["correlations"][0])


def test_images_with_tags(cli):
    _, names = follow(cli, "tutorial-tags.md")
    digit, tags = names["digits"].target[1000:], names["tags"]
    suggested, found = pd.read_csv("suggested.csv"), pd.read_csv("found.csv")
    for images, words in [
        (suggested["query"], suggested.candidate),
        (found.candidate, found["query"]),
    ]:
        assert np.mean([digit[n] in tags[tag] for n, tag in zip(images, words, strict=True)]) > 0.8


def test_the_example_flagfile_and_a_run_s_own_flags(cli, tables):
    views = ["--view=x.csv", "--view=y.csv", "--n_permutations=19", "--folds=1", "--seeds=0"]
    harness.main(custom.EXPERIMENT, ["--flagfile=custom.cfg", *views, "--workdir=sweep"])
    runs = read_json("sweep/summary.json")["runs"]
    assert len(runs) == 4 and all(run["metrics"]["first_correlation"] > 0.7 for run in runs)
    flagfile = f"--flagfile=sweep/{runs[-1]['folder']}/flags.cfg"
    harness.main(custom.EXPERIMENT, [flagfile, "--workdir=again", "--save_embeddings"])
    assert read_json("again/summary.json")["runs"][0]["metrics"] == runs[-1]["metrics"]
    saved = np.load("again/seed_0/embeddings.npz")
    assert list(saved["ids_1"]) == list(tables[0].index) and saved["view_1"].shape == (60, 2)
