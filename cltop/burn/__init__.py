"""Sustained, verified load."""
