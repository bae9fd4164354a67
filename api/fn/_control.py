"""Operators that choose a branch for each sample."""
