"""Recorded plans: scalar arithmetic and launches, as instructions that run without the GIL."""
