"""Operators that read the files that other nodes name."""

from dalliance.pipeline.function import as_function
from dalliance.pipeline.sources.named_files import FileRead

__all__ = ["read"]

read = as_function(FileRead)
