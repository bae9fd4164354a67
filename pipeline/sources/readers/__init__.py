"""Operators that bring samples into a graph."""
