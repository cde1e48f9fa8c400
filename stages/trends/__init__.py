"""Figures about the whole market: its course over time, its yields, and the track record."""
