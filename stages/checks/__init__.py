"""Finds the rows and sources whose figures cannot be trusted."""
