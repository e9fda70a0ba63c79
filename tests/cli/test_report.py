import html.parser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bnn_jax.reporting.scatter import palette, round_numbers, scatter

HOSTILE = '=1+1"><script>alert(1)</script>{{ 7 * 7 }} $x^2$'


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_names_stay_text_in_the_page_and_in_spreadsheets(cli, tables):
    x, y = (frame.rename(index={"000": "@me", "001": "-1"}) for frame in tables)
    x.rename(columns={"a": HOSTILE}).assign(kind=[HOSTILE, "plain"] * 30).to_csv("x.csv")
    y.to_csv("y.csv")
    cli.fit("--label=kind")
    page = Page("out/report.html")
    assert page.texts.count(HOSTILE) == 2  # among the loadings, and in the legend
    assert "script" not in page.tags and not {"src", "href"} & page.attributes
    assert page.tags.count("circle") == 3 * 60
    assert [text[0] for text in page.texts if text.endswith("?") and ". " in text] == list("12345")
    assert pd.read_csv("out/loadings.csv").column[0] == "'" + HOSTILE
    assert list(cli.table("embed --model=out --view=y.csv").id[:3]) == ["'@me", "-1", "002"]


def test_many_numbers_are_coloured_by_range_and_rare_labels_alike():
    colours, legend = palette([str(age) for age in range(101)])
    assert [legend[colours[age]] for age in ("3", "100")] == ["0 to 20", "80 to 100"]
    colours, legend = palette([*"abcdefghij" * 2, "k"])
    assert len(set(colours.values())) == 10 and "k" not in colours and "other" in legend


def test_a_points_title_stays_text(tmp_path):
    plot = scatter(np.array([[0.0, 0], [1, 1]]), ["plain"] * 2, [HOSTILE, ""])
    (tmp_path / "plot.svg").write_text(plot.circles)
    page = Page(tmp_path / "plot.svg")
    assert page.tags == ["circle", "title", "circle"] and HOSTILE in page.texts


def test_ticks_are_a_few_round_numbers_at_any_scale():
    assert round_numbers(-0.13, 0.72) == pytest.approx([0, 0.2, 0.4, 0.6])
    rng = np.random.default_rng(0)
    for low, high in np.sort(rng.normal(size=(200, 2))) * 10.0 ** rng.integers(-99, 99, (200, 1)):
        ticks = round_numbers(low, high)
        assert 2 <= len(ticks) <= 6 and low <= ticks[0] and ticks[-1] <= high
