"""Reads money, areas, counts and dates from text in any country's spelling."""
