"""Operators that run users' code."""

from dalliance.pipeline.external import ExternalSource
from dalliance.pipeline.function import as_function

__all__ = ["external_source"]

external_source = as_function(ExternalSource)
