"""Batches, traced expressions and the back ends that run them. Internal."""
