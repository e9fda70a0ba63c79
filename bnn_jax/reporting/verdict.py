"""Whether there is a real relationship, in plain sentences."""

from collections.abc import Mapping, Sequence
from typing import Any


def verdict(figures: Mapping[str, Any]) -> tuple[str, str]:
    """A headline and its grounds, from the content of `metrics.json`."""
    subject, held_out = _subject([view["name"] for view in figures["views"]]), figures["held_out"]
    if held_out is None:
        return (
            f"The relationship {subject} could not be tested, so do not rely on it.",
            f"With a fifth of the rows held out: {figures['untested_because']}",
        )
    pairs = held_out["pairs"]
    best = min(pairs, key=lambda pair: (pair["component"], pair["p_value"], -pair["correlation"]))
    where = f" {_subject(best['views'])}" * (len(pairs) > 1)
    grounds = (
        f"On {held_out['rows']:,} held-out rows, the first component correlates at "
        f"{best['correlation']:.2f}{where}; chance alone reaches {best['baseline']:.2f} "
        f"one time in twenty (p = {best['p_value']:.3g})."
    )
    n_real, n_components = held_out["real_components"], len(held_out["correlations"])
    if not n_real:
        return f"No real relationship was found {subject}: nothing here beats chance.", grounds
    if n_components > 1:
        grounds += f" Components that beat chance: {n_real} of {n_components}."
    real, absent = ([_subject(p["views"]) for p in pairs if p["real"] == each] for each in (1, 0))
    if not absent:
        return f"There is a real relationship {subject}.", grounds
    return (
        f"There is a real relationship {', and '.join(real)}.",
        f"{grounds} None was found {', nor '.join(absent)}.",
    )


def _subject(names: Sequence[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"between {', '.join(others)} and {last}" if others else f"along the links of {last}"
