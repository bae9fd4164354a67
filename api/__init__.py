"""Fast, reproducible data augmentation with DALI's interface."""

from dalliance import _node_methods as _node_methods
from dalliance import backend as backend
from dalliance import data_node as data_node
from dalliance import fn, math, ops, sparse, tensors, tfrecord, types
from dalliance import pickling as pickling
from dalliance.augment.tensors.indexing import newaxis
from dalliance.pipeline.definition import pipeline_def
from dalliance.pipeline.operators.errors import BadFileError
from dalliance.pipeline.operators.keys import manual_seed
from dalliance.pipeline.operators.node import DataNode
from dalliance.pipeline.pipeline import Pipeline, classes_of
from dalliance.pipeline.sources.tensors import TensorList
from dalliance.pipeline.transform import Transform

__all__ = [
    "BadFileError",
    "DataNode",
    "Pipeline",
    "TensorList",
    "Transform",
    "classes_of",
    "fn",
    "manual_seed",
    "math",
    "newaxis",
    "ops",
    "pipeline_def",
    "sparse",
    "tensors",
    "tfrecord",
    "types",
]
