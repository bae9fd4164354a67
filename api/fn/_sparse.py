"""Operators on sparse batches."""
