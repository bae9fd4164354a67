"""Affine matrices for warp_affine."""
