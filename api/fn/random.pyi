# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa
"""Operators that draw random tensors."""

from typing import Any, TypedDict, Unpack, overload
from dalliance._typing import Data, Device, DTypeLike, IntLike, Nodes, PerSample
from dalliance.pipeline.operators.node import DataNode

class _Hints1(TypedDict, total=False):
    bytes_per_sample_hint: Any
    preserve: Any

@overload
def beta(shape_like: DataNode | None = None, /, *, alpha: PerSample | None = 1.0, beta: PerSample | None = 1.0,
    seed: IntLike | None = None, shape: PerSample | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Draw from a beta distribution on [0, 1], as float32 or float64.

    Args:
        alpha: The shape parameter that pulls draws towards 1. Above 0.
        beta: The one that pulls them towards 0. Above 0.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shape: A generator's sample shape. Give it, or an input whose shape to copy.
        dtype: The output's element type: `types.FLOAT` and its like, or a NumPy dtype.
    """
@overload
def beta(shape_like: Any = None, /, *, alpha: PerSample | None = 1.0, beta: PerSample | None = 1.0,
    seed: IntLike | None = None, shape: PerSample | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...

def choice(a: Nodes, shape_like: Any = None, /, *, p: PerSample | None = None, shape: PerSample | None = None,
    seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Nodes:
    """Pick from `a` with replacement. The result has the dtype of `a`.

    `a` is a list of values, an array whose first axis is picked from, or an integer n, which
    stands for 0 to n - 1. Outside a pipeline, an integer, a flat list or array, or any `a` with
    `batch_size=` serves all samples; otherwise `a` is a batch.

    Args:
        p: Each item's probability, or a weight that is divided by the weights' sum. By default all
            are equally likely.
        shape: The shape of the picks, unless a second input gives it. By default, one pick.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

@overload
def coin_flip(shape_like: DataNode | None = None, /, *, probability: PerSample | None = 0.5,
    seed: IntLike | None = None, shape: PerSample | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Draw 1 or 0, as int32 unless `dtype` says otherwise.

    Args:
        probability: The chance of 1, from 0 to 1.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shape: A generator's sample shape. Give it, or an input whose shape to copy.
        dtype: The output's element type: `types.FLOAT` and its like, or a NumPy dtype.
    """
@overload
def coin_flip(shape_like: Any = None, /, *, probability: PerSample | None = 0.5, seed: IntLike | None = None,
    shape: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

@overload
def gamma(shape_like: DataNode | None = None, /, *, alpha: PerSample | None = 1.0, scale: PerSample | None = 1.0,
    seed: IntLike | None = None, shape: PerSample | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Draw from a gamma distribution, whose mean is `alpha * scale`, as float32 by default.

    A float result is never 0 or infinite: it stays within the dtype's positive normal numbers.

    Args:
        alpha: The shape parameter, above 0. 1 gives the exponential distribution.
        scale: The factor on every draw, above 0. It is the inverse of the rate.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shape: A generator's sample shape. Give it, or an input whose shape to copy.
        dtype: The output's element type: `types.FLOAT` and its like, or a NumPy dtype.
    """
@overload
def gamma(shape_like: Any = None, /, *, alpha: PerSample | None = 1.0, scale: PerSample | None = 1.0,
    seed: IntLike | None = None, shape: PerSample | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...

@overload
def multinomial(shape_like: DataNode | None = None, /, *, p: PerSample, n: PerSample | None = 1,
    seed: IntLike | None = None, shape: PerSample | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Count how often each category comes up in `n` trials, as NumPy's `multinomial` does.

    The result has a last axis of one count for each category, after the axes of `shape`, and is
    int32 unless `dtype` says otherwise. For the categories themselves, use `random.choice`.

    Args:
        n: The number of trials, from 0 to 1e15 and within the dtype.
        p: Each category's probability, or a weight that is divided by the weights' sum.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shape: A generator's sample shape. Give it, or an input whose shape to copy.
        dtype: The output's element type: `types.FLOAT` and its like, or a NumPy dtype.
    """
@overload
def multinomial(shape_like: Any = None, /, *, p: PerSample, n: PerSample | None = 1, seed: IntLike | None = None,
    shape: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

@overload
def normal(shape_like: DataNode | None = None, /, *, mean: PerSample | None = 0.0, stddev: PerSample | None = 1.0,
    seed: IntLike | None = None, shape: PerSample | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Draw from a normal distribution, as float32 by default. Integer dtypes round and saturate.

    Args:
        mean: The centre.
        stddev: The standard deviation, 0 or more.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shape: A generator's sample shape. Give it, or an input whose shape to copy.
        dtype: The output's element type: `types.FLOAT` and its like, or a NumPy dtype.
    """
@overload
def normal(shape_like: Any = None, /, *, mean: PerSample | None = 0.0, stddev: PerSample | None = 1.0,
    seed: IntLike | None = None, shape: PerSample | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...

@overload
def poisson(shape_like: DataNode | None = None, /, *, lam: PerSample | None = 1.0, seed: IntLike | None = None,
    shape: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Draw counts from a Poisson distribution, as int32 unless `dtype` says otherwise.

    Args:
        lam: The mean, from 0 to 1e15 and within the dtype. Counts beyond the dtype saturate.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shape: A generator's sample shape. Give it, or an input whose shape to copy.
        dtype: The output's element type: `types.FLOAT` and its like, or a NumPy dtype.
    """
@overload
def poisson(shape_like: Any = None, /, *, lam: PerSample | None = 1.0, seed: IntLike | None = None,
    shape: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

def shuffle(x: Data, /, *, seed: IntLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Put each sample's first axis in a random order.

    Given a list of nodes, such as `[points, labels]`, it puts them all in the same order.

    Args:
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """

@overload
def truncated_normal(shape_like: DataNode | None = None, /, *, mean: PerSample | None = 0.0,
    stddev: PerSample | None = 1.0, range: PerSample | None = None, seed: IntLike | None = None,
    shape: PerSample | None = None, dtype: DTypeLike | None = None, name: str | None = None,
    device: Device | None = None, **hints: Unpack[_Hints1]) -> DataNode:
    """Draw from a normal distribution that is cut to a range, as float32 by default.

    Args:
        mean: The centre before the cut. It may lie outside the range.
        stddev: The standard deviation before the cut, 0 or more.
        range: (low, high), finite and in the output's units, not in standard deviations. By
            default it reaches two standard deviations to either side of the mean.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shape: A generator's sample shape. Give it, or an input whose shape to copy.
        dtype: The output's element type: `types.FLOAT` and its like, or a NumPy dtype.
    """
@overload
def truncated_normal(shape_like: Any = None, /, *, mean: PerSample | None = 0.0, stddev: PerSample | None = 1.0,
    range: PerSample | None = None, seed: IntLike | None = None, shape: PerSample | None = None,
    dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...

@overload
def uniform(shape_like: DataNode | None = None, /, *, range: PerSample | None = (-1.0, 1.0),
    values: PerSample | None = None, seed: IntLike | None = None, shape: PerSample | None = None,
    dtype: DTypeLike | None = None, name: str | None = None, device: Device | None = None,
    **hints: Unpack[_Hints1]) -> DataNode:
    """Draw equally likely values, as float32 unless `dtype` says otherwise.

    Args:
        range: (low, high). The result is at least low and always below high, so an integer dtype
            gives low to high - 1.
        values: A list to pick from, in place of a range.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
        shape: A generator's sample shape. Give it, or an input whose shape to copy.
        dtype: The output's element type: `types.FLOAT` and its like, or a NumPy dtype.
    """
@overload
def uniform(shape_like: Any = None, /, *, range: PerSample | None = (-1.0, 1.0), values: PerSample | None = None,
    seed: IntLike | None = None, shape: PerSample | None = None, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...
