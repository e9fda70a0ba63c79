"""Frozen dataclasses as flags, for the command line and the experiments. Quick to import."""
