"""Operators that decode image files."""
