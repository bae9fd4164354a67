# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa
"""Operators that read what other nodes name."""

from dalliance.fn.io import file as file
