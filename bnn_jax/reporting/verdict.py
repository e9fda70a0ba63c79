"""Whether there is a real relationship, in plain sentences."""

from collections.abc import Mapping
from typing import Any


def verdict(figures: Mapping[str, Any]) -> tuple[str, str]:
    """A headline and its grounds, from the content of `metrics.json`."""
    *others, last = (view["name"] for view in figures["views"])
    subject = f"between {', '.join(others)} and {last}" if others else f"along the links of {last}"
    held_out = figures["held_out"]
    if held_out is None:
        return (
            f"The relationship {subject} could not be tested, so do not rely on it.",
            f"With a fifth of the rows held out: {figures['untested_because']}",
        )
    grounds = (
        f"On {held_out['rows']:,} held-out rows, the first component correlates at "
        f"{held_out['correlations'][0]:.2f}; chance alone reaches {held_out['baseline'][0]:.2f} "
        f"one time in twenty (p = {held_out['p_values'][0]:.3g})."
    )
    n_real, n_components = held_out["real_components"], len(held_out["correlations"])
    if not n_real:
        return f"No real relationship was found {subject}: nothing here beats chance.", grounds
    if n_components > 1:
        grounds += f" Components that beat chance: {n_real} of {n_components}."
    return f"There is a real relationship {subject}.", grounds
