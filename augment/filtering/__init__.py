"""Filters over a pixel's neighbourhood: correlation, motion, medians and JPEG's losses."""
