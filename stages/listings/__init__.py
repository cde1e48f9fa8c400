"""Turns tables of raw text into one market of typed, identified homes."""
