"""Figures about the whole market: its prices over time, its yields, and the track record."""
