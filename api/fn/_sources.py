"""Operators that run users' code."""

from dalliance.pipeline.function import as_function
from dalliance.pipeline.sources.external import ExternalSource
from dalliance.pipeline.sources.python_function import PythonFunction

__all__ = ["external_source", "python_function"]

external_source = as_function(ExternalSource)
python_function = as_function(PythonFunction)
