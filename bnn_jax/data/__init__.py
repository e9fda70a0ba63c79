"""Files and data sets in, NumPy and SciPy out. Knows no model."""
