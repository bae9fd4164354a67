"""Operators that read data sets."""

from dalliance.pipeline.function import as_function
from dalliance.pipeline.readers.dataset import DatasetReader
from dalliance.pipeline.readers.file import FileReader

__all__ = ["dataset", "file"]

dataset = as_function(DatasetReader)
file = as_function(FileReader)
