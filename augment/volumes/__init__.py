"""Operators and kernels for volumes and clips."""
