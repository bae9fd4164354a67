"""Operators on colour and tone."""
