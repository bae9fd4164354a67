"""Operators that pick pixels, objects and polygons from segmentation masks."""
