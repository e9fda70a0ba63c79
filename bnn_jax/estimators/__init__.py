"""The scikit-learn estimators, the checks on their input, and the model file."""
