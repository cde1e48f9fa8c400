"""Turns raw text into one market of typed listings."""
