"""Operators that read data sets."""

from dalliance.pipeline.function import as_function
from dalliance.pipeline.readers.dataset import DatasetReader

__all__ = ["dataset"]

dataset = as_function(DatasetReader)
