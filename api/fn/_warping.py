"""Operators that warp, pad, paste and erase, and those on masks and boxes."""
