"""Data frames carry row ids, and rows are joined by them rather than by position."""

from typing import Any

import numpy as np


def row_ids(table: Any) -> Any:
    """The index of a pandas frame or series; None for anything else."""
    index = getattr(table, "index", None)
    return index if hasattr(index, "get_indexer") else None


def id_order(wanted: Any, given: Any, wanted_name: str, given_name: str) -> np.ndarray | None:
    """Where each of the `wanted` ids is among those `given`; None if position is all there is.

    An index of 0, 1, 2, ... is what a frame has when it has no ids, so it is only matched against
    the same numbers.
    """
    if wanted is None or given is None or wanted.equals(given):
        return None
    unmatched = wanted.difference(given, sort=False).tolist()
    surplus = given.difference(wanted, sort=False).tolist()
    unique = wanted.is_unique and given.is_unique
    if unique and not unmatched and not surplus:
        return given.get_indexer(wanted)
    if _is_plain_count(wanted) or _is_plain_count(given):
        return None
    if unmatched or surplus:
        fault = f"only in {wanted_name}: {unmatched[:3]}; only in {given_name}: {surplus[:3]}"
    else:
        fault = "some ids repeat, and the order differs"
    raise ValueError(
        f"The row ids of {wanted_name} and {given_name} do not match ({fault}). "
        "Keep the ids that they share, or pass arrays (.to_numpy()) to pair rows by position."
    )


def _is_plain_count(ids: Any) -> bool:
    return ids.dtype.kind in "iu" and np.array_equal(ids, np.arange(len(ids)))
