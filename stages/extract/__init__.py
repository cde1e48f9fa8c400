"""Finds the raw listings in a page, or in a JSON or XML document."""
