"""Operators that reorder a batch."""
