"""A view's locality S, from the user's settings."""

from bnn_jax.linalg.table import Table
from bnn_jax.links import Weights
from bnn_jax.links.heat import heat_kernel
from bnn_jax.links.neighbours import neighbour_kernel


def view_kernel(table: Table, locality: int | str, bandwidth: float | None) -> Weights:
    """Distances are between scaled rows. This loads the view into memory."""
    if locality == "full":
        return heat_kernel(table.read(), bandwidth)
    return neighbour_kernel(table.read(), int(locality), bandwidth)
