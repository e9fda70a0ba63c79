"""A result that is worked out when it is first needed."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value", bound=tuple)


class Deferred(Generic[_Value]):
    """Holds a value, or a function that gives it. Only the value is ever pickled or copied."""

    def __init__(self, source: _Value | Callable[[], _Value]) -> None:
        self._source = source

    @property
    def value(self) -> _Value:
        source = self._source
        self._source = value = source() if callable(source) else source
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return Deferred, (self.value,)
