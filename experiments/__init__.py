"""Runnable experiments: `python -m experiments.NAME --flagfile=...`."""
