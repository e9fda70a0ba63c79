"""Data frames carry row ids, and rows are joined by them rather than by position."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def row_ids(table: Any) -> Any:
    """The index of a pandas frame or series; None for anything else."""
    index = getattr(table, "index", None)
    return index if hasattr(index, "get_indexer") else None


def id_order(wanted: Any, given: Any, wanted_name: str, given_name: str) -> np.ndarray | None:
    """Where each of the `wanted` ids is among those `given`; None if position is all there is.

    An index of 0, 1, 2, ... is what a frame has when it has no ids, so against wholly other ids it
    is paired by position. Against some of its own numbers it could be either, which is an error.
    """
    if wanted is None or given is None or wanted.equals(given):
        return None
    unmatched = wanted.difference(given, sort=False).tolist()
    surplus = given.difference(wanted, sort=False).tolist()
    unique = wanted.is_unique and given.is_unique
    if unique and not unmatched and not surplus:
        return given.get_indexer(wanted)
    plain = _is_plain_count(wanted), _is_plain_count(given)
    if all(plain) or (any(plain) and len(unmatched) == len(wanted.unique())):
        return None
    if unmatched or surplus:
        fault = f"only in {wanted_name}: {unmatched[:3]}; only in {given_name}: {surplus[:3]}"
    else:
        fault = "some ids repeat, and the order differs"
    raise ValueError(
        f"The row ids of {wanted_name} and {given_name} do not match ({fault}). "
        "Keep the ids that they share, or pass arrays (.to_numpy()) to pair rows by position."
    )


def paired_orders(ids: Sequence[Any]) -> tuple[list[np.ndarray | None], Any]:
    """The order that brings each view's rows into that of the first frame, and those rows' ids."""
    orders, anchor = [], 0
    for d, own in enumerate(ids):
        orders.append(id_order(ids[anchor], own, f"view {anchor}", f"view {d}"))
        # Frames with real ids must meet each other, even where an earlier view has none.
        if own is not None and orders[d] is None:
            anchor = d if ids[anchor] is None or _is_plain_count(ids[anchor]) else anchor
    return orders, ids[anchor]


def _is_plain_count(ids: Any) -> bool:
    return ids.dtype.kind in "iu" and np.array_equal(ids, np.arange(len(ids)))
