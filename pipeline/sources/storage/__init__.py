"""Listings, whole files and byte ranges, from a local path or from a URL."""
