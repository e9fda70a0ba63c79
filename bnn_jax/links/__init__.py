"""The link graph: which rows belong together, and how strongly."""

from bnn_jax.links.base import Links
from bnn_jax.links.labels import SameLabel, same_label
from bnn_jax.links.paired import Paired

__all__ = ["Links", "Paired", "SameLabel", "same_label"]
