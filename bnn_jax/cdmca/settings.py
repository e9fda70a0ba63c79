"""What a user asks of a linear model, and the checks on it."""

import dataclasses
import math
import numbers
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from bnn_jax.cdmca.decomposition import CONSTRAINTS
from bnn_jax.cdmca.weightings import METHODS, Method

Locality: TypeAlias = int | str | None  # a number of neighbours, "full", or none

_CHOICES: dict[str, tuple] = {
    "weighting": tuple(METHODS),
    "constraint": CONSTRAINTS,
    "scale": ("range", "std", None),
    "holdout": ("rows", "links"),
}


@dataclasses.dataclass(frozen=True)
class Settings:
    """The arguments of `CDMCA`, which describes them."""

    n_components: int = 2
    shrinkage: Any = "auto"
    locality: Locality = "auto"
    weighting: str = "cdmca"
    constraint: str = "auto"
    scale: str | None = "range"
    bandwidth: Any = "auto"
    n_folds: int = 5
    holdout: str = "rows"
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("weighting", "scale", "holdout"):
            check_choice(name, getattr(self, name))
        check_choice("constraint", self.resolved_constraint)
        for name, least in [("n_components", 1), ("n_folds", 2), ("seed", 0)]:
            check_count(name, getattr(self, name), least)
        if self.locality not in (None, "auto", "full"):
            check_count('locality, if not None, "auto" or "full",', self.locality, 1)
        if self.locality is None and self.method.locality == "required":
            raise ValueError(
                f'weighting="{self.weighting}" is built on locality. '
                'Set locality to a number of neighbours, "full" or "auto".'
            )
        if self.locality not in (None, "auto") and self.method.locality == "never":
            raise ValueError(f'weighting="{self.weighting}" has no locality. Set locality=None.')

    @property
    def method(self) -> Method:
        return METHODS[self.weighting]

    @property
    def resolved_constraint(self) -> str:
        return self.method.constraint if self.constraint == "auto" else self.constraint

    def shrinkages(self, n_views: int) -> list[float | None]:
        """One for each view; None stands for "auto"."""
        return _per_view("shrinkage", self.shrinkage, n_views, (0, 1), "a number from 0 to 1")

    def bandwidths(self, n_views: int) -> list[float | None]:
        limits = math.ulp(0), np.finfo(float).max
        return _per_view("bandwidth", self.bandwidth, n_views, limits, "a positive number")


def check_choice(name: str, value: Any) -> None:
    if value not in _CHOICES[name]:
        raise ValueError(f"{name} is one of {list(_CHOICES[name])}, not {value!r}.")


def check_count(name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(f"{name} is a whole number of at least {least}, not {value!r}.")


def _per_view(
    name: str, value: Any, n_views: int, limits: tuple[float, float], kind: str
) -> list[float | None]:
    value = value.tolist() if hasattr(value, "tolist") else value
    values = (
        value if isinstance(value, Sequence) and not isinstance(value, str) else [value] * n_views
    )
    valid = (
        v == "auto" or (isinstance(v, numbers.Real) and limits[0] <= float(v) <= limits[1])
        for v in values
    )
    if len(values) != n_views or not all(valid):
        raise ValueError(
            f'{name} is "auto", {kind}, or one of these for each of the {n_views} views, '
            f"not {value!r}."
        )
    return [None if v == "auto" else float(v) for v in values]
