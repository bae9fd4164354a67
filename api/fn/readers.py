"""Operators that read data sets."""

from dalliance.pipeline.function import as_function
from dalliance.pipeline.sources.readers.caffe import CaffeReader
from dalliance.pipeline.sources.readers.coco import CocoReader
from dalliance.pipeline.sources.readers.dataset import DatasetReader
from dalliance.pipeline.sources.readers.file import FileReader
from dalliance.pipeline.sources.readers.mxnet import MXNetReader
from dalliance.pipeline.sources.readers.numpy import NumpyReader
from dalliance.pipeline.sources.readers.parquet import ParquetReader
from dalliance.pipeline.sources.readers.tfrecord import TFRecordReader
from dalliance.pipeline.sources.readers.webdataset import WebdatasetReader
from dalliance.pipeline.sources.readers.yolo import YoloReader

__all__ = [
    "caffe",
    "coco",
    "dataset",
    "file",
    "mxnet",
    "numpy",
    "parquet",
    "tfrecord",
    "webdataset",
    "yolo",
]

caffe = as_function(CaffeReader)
coco = as_function(CocoReader)
dataset = as_function(DatasetReader)
file = as_function(FileReader)
mxnet = as_function(MXNetReader)
numpy = as_function(NumpyReader)
parquet = as_function(ParquetReader)
tfrecord = as_function(TFRecordReader)
webdataset = as_function(WebdatasetReader)
yolo = as_function(YoloReader)
