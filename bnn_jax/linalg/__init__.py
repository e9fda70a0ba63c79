"""Moments, whitening and the one eigen-solve."""
