"""A common space for several views of the same things."""

__version__ = "0.1.0"
