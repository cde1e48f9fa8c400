"""Reads listing files in any format, and decides which column is which."""
