"""Operators, graphs, and their execution over epochs."""
