import pathlib
import re

import numpy as np


def run_examples(page):
    text = (pathlib.Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    return names


def test_the_estimators_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("estimators.md")
    assert np.mean(names["kind"][50:][names["indices"][:, 0]] == names["kind"]) > 0.9


def test_the_method_page():
    embeddings = run_examples("cdmca.md")["embeddings"]
    assert embeddings.shape == (100, 20, 2) and np.isfinite(embeddings).all()
