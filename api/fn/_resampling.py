"""Operators that resize, crop and flip."""
