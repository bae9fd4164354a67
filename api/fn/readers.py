"""Operators that read data sets."""

from dalliance.pipeline.function import as_function
from dalliance.pipeline.readers.coco import CocoReader
from dalliance.pipeline.readers.dataset import DatasetReader
from dalliance.pipeline.readers.file import FileReader
from dalliance.pipeline.readers.numpy import NumpyReader
from dalliance.pipeline.readers.webdataset import WebdatasetReader

__all__ = ["coco", "dataset", "file", "numpy", "webdataset"]

coco = as_function(CocoReader)
dataset = as_function(DatasetReader)
file = as_function(FileReader)
numpy = as_function(NumpyReader)
webdataset = as_function(WebdatasetReader)
