"""Whole augmentation recipes."""
