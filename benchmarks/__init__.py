"""Accuracy, speed and load, each beside its peers or its floor. Run one as `python -m benchmarks.NAME`."""
