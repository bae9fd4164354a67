"""Resizing, cropping, flipping and blurring."""
