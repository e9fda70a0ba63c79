"""Keeping the devices busy while the host works."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


def one_ahead(launches: Iterable[T]) -> Iterator[T]:
    """Yields each item once the next has been launched, which then runs in the caller's turn."""
    end: Any = None
    return (done for done, _ in itertools.pairwise(itertools.chain(launches, [end])))
