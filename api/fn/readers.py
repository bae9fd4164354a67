"""Operators that read data sets."""

from dalliance.pipeline.function import as_function
from dalliance.pipeline.sources.readers.coco import CocoReader
from dalliance.pipeline.sources.readers.dataset import DatasetReader
from dalliance.pipeline.sources.readers.file import FileReader
from dalliance.pipeline.sources.readers.numpy import NumpyReader
from dalliance.pipeline.sources.readers.webdataset import WebdatasetReader
from dalliance.pipeline.sources.readers.yolo import YoloReader

__all__ = ["coco", "dataset", "file", "numpy", "webdataset", "yolo"]

coco = as_function(CocoReader)
dataset = as_function(DatasetReader)
file = as_function(FileReader)
numpy = as_function(NumpyReader)
webdataset = as_function(WebdatasetReader)
yolo = as_function(YoloReader)
