import html.parser
from pathlib import Path

import pandas as pd

from bnn_jax.reporting.scatter import palette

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
