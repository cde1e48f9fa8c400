"""Turns a fitted model into valuations, explanations and verdicts in real units."""
