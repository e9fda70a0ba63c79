import pathlib
import re

import numpy as np
import pytest

from bnn_jax import load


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


def test_the_tutorial_trains_a_new_tower_under_a_new_objective(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("tutorial-objective.md")
    model, test = names["model"], names["test"]
    assert model.correlations(test).min() > 0.9
    np.testing.assert_equal(names["again"].transform(test), model.transform(test))
    with pytest.raises(ValueError, match=r"View 0 .* Gated.*towers="):
        load("model.safetensors")
    with pytest.raises(ValueError, match=r"view 0 .* do not fit"):
        load("model.safetensors", towers=names["Gated"](width=5))
