"""Operators on images and tensors. Internal: they are used through `dalliance.fn`."""
