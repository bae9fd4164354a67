"""Operators on tensors of any shape."""

from dalliance.augment.cast import Cast
from dalliance.augment.tensors.constants import ConstantData, Epoch, Shapes
from dalliance.augment.tensors.filling import Full, FullLike, Ones, OnesLike, Zeros, ZerosLike
from dalliance.augment.tensors.joining import Cat, Stack
from dalliance.augment.tensors.normalize import Normalize
from dalliance.augment.tensors.recoding import CastLike, LookupTable, OneHot
from dalliance.augment.tensors.reshaping import ExpandDims, Reinterpret, Reshape, Squeeze, Transpose
from dalliance.augment.tensors.slicing import Slice
from dalliance.pipeline.function import as_function
from dalliance.pipeline.operators.transfer import Copy

__all__ = [
    "cast", "cast_like", "cat", "constant", "copy", "epoch", "expand_dims", "full", "full_like",
    "lookup_table", "normalize", "one_hot", "ones", "ones_like", "reinterpret", "reshape", "shapes",
    "slice", "squeeze", "stack", "transpose", "zeros", "zeros_like",
]  # fmt: skip

cast = as_function(Cast)
cast_like = as_function(CastLike)
cat = as_function(Cat)
constant = as_function(ConstantData)
copy = as_function(Copy)
epoch = as_function(Epoch)
expand_dims = as_function(ExpandDims)
full = as_function(Full)
full_like = as_function(FullLike)
lookup_table = as_function(LookupTable)
normalize = as_function(Normalize)
one_hot = as_function(OneHot)
ones = as_function(Ones)
ones_like = as_function(OnesLike)
reinterpret = as_function(Reinterpret)
reshape = as_function(Reshape)
shapes = as_function(Shapes)
slice = as_function(Slice)
squeeze = as_function(Squeeze)
stack = as_function(Stack)
transpose = as_function(Transpose)
zeros = as_function(Zeros)
zeros_like = as_function(ZerosLike)
