"""Listings in what a page shows."""
