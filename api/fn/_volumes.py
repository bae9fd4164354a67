"""Operators for clips and for tensors of any rank."""

from dalliance.augment.volumes.frames import ElementExtract, PerFrame, SequenceRearrange
from dalliance.augment.volumes.tensor_resize import TensorResize
from dalliance.pipeline.function import as_function

__all__ = ["element_extract", "per_frame", "sequence_rearrange", "tensor_resize"]

element_extract = as_function(ElementExtract)
per_frame = as_function(PerFrame)
sequence_rearrange = as_function(SequenceRearrange)
tensor_resize = as_function(TensorResize)
