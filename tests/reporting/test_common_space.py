import io

import matplotlib
import numpy as np
import pytest

from bnn_jax.reporting.common_space import Curve, bar_chart, curve_panels, embedding_panels

NAME = r"$\broken{ and $5"


@pytest.mark.parametrize(
    "draw",
    [
        lambda: embedding_panels({NAME: [np.eye(3), -np.eye(3)]}, np.array(["a", "b", "a"])),
        lambda: curve_panels([1, 2], [{NAME: {NAME: Curve(np.ones(2), np.ones(2))}}], NAME, NAME),
        lambda: bar_chart({NAME: 0.5}, NAME),
    ],
)
def test_names_are_drawn_as_they_are_written(draw):
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        draw().savefig(svg, format="svg")
    assert NAME in svg.getvalue()
