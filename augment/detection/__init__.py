"""Operators on the objects of a sample: they filter, convert and combine boxes and masks."""
