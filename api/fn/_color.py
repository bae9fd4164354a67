"""Colour and filter operators."""
