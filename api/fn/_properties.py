"""Operators that describe samples."""

from dalliance.pipeline.function import as_function
from dalliance.pipeline.sources.properties import GetProperty

__all__ = ["get_property"]

get_property = as_function(GetProperty)
