"""JAX, imported on first use: it takes a second to load, and the linear estimators never need it.

A module that takes `jax` from here must postpone its annotations.
"""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import wrapt

if TYPE_CHECKING:
    import jax
    import jax.numpy as jnp
else:
    jax, jnp = wrapt.lazy_import("jax"), wrapt.lazy_import("jax.numpy")

__all__ = ["jax", "jax_is_loaded", "jnp", "pytree", "when_jax_loads"]
_Class = TypeVar("_Class", bound=type)


def jax_is_loaded() -> bool:
    """Until it is, no array can be one of JAX's."""
    return "jax" in sys.modules


def when_jax_loads(action: Callable[[], object]) -> None:
    """At once, if it already has."""
    wrapt.register_post_import_hook(lambda _: action(), "jax")


def pytree(cls: _Class, **fields: Any) -> _Class:
    """`jax.tree_util.register_dataclass`, in time for whoever imports JAX first."""

    def register() -> None:
        import jax  # not the proxy: another thread may hold its lock while it waits for this import

        jax.tree_util.register_dataclass(cls, **fields)

    when_jax_loads(register)
    return cls
