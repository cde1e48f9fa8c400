"""Finds duplicate rows, and links the listings that are one home."""
