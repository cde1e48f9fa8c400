"""Turns listings into the numbers that estimators learn from."""
