"""Operators that read what other nodes name."""

from dalliance.fn.io import file as file
