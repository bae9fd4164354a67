"""Feeds PyTorch: `Loader` for new code, and DALI's iterators for ported scripts."""

from dalliance.plugin.base_iterator import LastBatchPolicy
from dalliance.plugin.pytorch import fn
from dalliance.plugin.pytorch._functions import TorchPythonFunction, to_torch_type
from dalliance.plugin.pytorch._iterators import (
    DALIClassificationIterator,
    DALIGenericIterator,
    DALIRaggedIterator,
)
from dalliance.plugin.pytorch._loader import Loader
from dalliance.plugin.pytorch._tensors import BatchSamples, feed_ndarray

__all__ = [
    "BatchSamples",
    "DALIClassificationIterator",
    "DALIGenericIterator",
    "DALIRaggedIterator",
    "LastBatchPolicy",
    "Loader",
    "TorchPythonFunction",
    "feed_ndarray",
    "fn",
    "to_torch_type",
]
