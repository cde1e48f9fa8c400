"""Runs the stages that are out of date, and does all their file work."""
