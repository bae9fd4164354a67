"""Operators on tensors of any shape: arithmetic, views, copies, reductions and fills."""
