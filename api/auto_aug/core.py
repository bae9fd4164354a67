"""The parts that DALI builds its augmentation policies from, for policies of your own."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict, Unpack, overload

import numpy as np

from dalliance import fn, types
from dalliance.pipeline.graph.branches import split
from dalliance.pipeline.graph.merging import REWRITE, merge_nested
from dalliance.pipeline.operators.node import DataNode, scope

__all__ = ["Policy", "augmentation", "select", "signed_bin"]


@dataclass(frozen=True, eq=False)
class _SignedBin:
    bin: Any
    random_sign: DataNode
    """1 where the magnitude is negated, and otherwise 0."""

    def __getitem__(self, index: Any) -> _SignedBin:
        own = self.bin[index] if isinstance(self.bin, DataNode) else self.bin
        return _SignedBin(own, self.random_sign[index])


def signed_bin(
    magnitude_bin: Any, random_sign: Any = None, seed: int | None = None, shape: Any = None
) -> _SignedBin:
    """Pair a magnitude's bin with a sign, which is drawn unless it is given as a node of 0 or 1."""
    if random_sign is None:
        random_sign = fn.random.coin_flip(seed=seed, shape=shape)
    elif seed is not None or shape is not None:
        raise ValueError("seed and shape are for drawing the sign, so leave out random_sign")
    return _SignedBin(magnitude_bin, random_sign)


@dataclass(frozen=True, eq=False)
class _Augmentation:
    """A function `op(data, parameter, ...)`, with the scale that gives its parameter."""

    op: Callable[..., Any]
    mag_range: Any
    randomly_negate: bool
    mag_to_param: Callable[[Any], Any]
    param_device: str
    name: str

    def augmentation(self, *by_place: Any, **changes: Any) -> _Augmentation:
        """Return a copy with some of the arguments of `augmentation` changed."""
        names = "mag_range", "randomly_negate", "mag_to_param", "param_device", "name"
        changed = vars(replace(self, **dict(zip(names, by_place, strict=False)), **changes)).copy()
        result: _Augmentation = augmentation(changed.pop("op"), **changed)
        return result

    @property
    def keywords(self) -> list[str]:
        """The names of `op`'s parameters after the first two."""
        return list(inspect.signature(self.op).parameters)[2:]

    def __call__(
        self,
        data: Any,
        *,
        magnitude_bin: Any = None,
        num_magnitude_bins: int | None = None,
        **arguments: Any,
    ) -> Any:
        """Apply `op` at a magnitude. Of the other arguments, it gets those that it names."""
        own = {name: arguments[name] for name in self.keywords if name in arguments}
        parameter = self._parameter(magnitude_bin, num_magnitude_bins)
        return REWRITE.get()(self.op)(data, parameter, **own)

    def _magnitudes(self, count: int | None) -> Any:
        if isinstance(self.mag_range, np.ndarray):
            if count not in (None, len(self.mag_range)):
                raise ValueError(f"{self.name} lists {len(self.mag_range)} magnitudes, not {count}")
            return self.mag_range
        if count is None or np.shape(self.mag_range) != (2,):
            raise ValueError(f"{self.name} needs num_magnitude_bins, and a mag_range (low, high)")
        return np.linspace(self.mag_range[0], self.mag_range[1], count, dtype=np.float32)

    def _parameter(self, given: Any, count: int | None) -> DataNode | None:
        if self.mag_range is None:
            return None
        if given is None:
            raise ValueError(f"{self.name} needs magnitude_bin")
        magnitudes = self._magnitudes(count)
        index = given.bin if isinstance(given, _SignedBin) else given
        if not isinstance(index, DataNode):
            magnitudes, index = magnitudes[[index]], 0
        if self.randomly_negate:
            sign = (given if isinstance(given, _SignedBin) else signed_bin(given)).random_sign
            index = index + len(magnitudes) * sign
            magnitudes = np.concatenate([magnitudes, -magnitudes])
        table = [np.asarray(self.mag_to_param(each)) for each in magnitudes]
        if len({(row.shape, row.dtype) for row in table}) > 1:
            raise ValueError(f"{self.name}'s mag_to_param must give arrays of one shape and dtype")
        if isinstance(index, DataNode):
            return types.Constant(np.array(table))[index]
        return types.Constant(table[0])


class _Scale(TypedDict, total=False):
    mag_range: Any
    randomly_negate: bool | None
    mag_to_param: Callable[[Any], Any] | None
    param_device: str | None
    name: str | None


@overload
def augmentation(function: Callable[..., Any], **scale: Unpack[_Scale]) -> _Augmentation: ...
@overload
def augmentation(
    function: None = None, **scale: Unpack[_Scale]
) -> Callable[[Callable[..., Any]], _Augmentation]: ...
def augmentation(
    function: Callable[..., Any] | None = None,
    *,
    mag_range: Any = None,
    randomly_negate: bool | None = None,
    mag_to_param: Callable[[Any], Any] | None = None,
    param_device: str | None = None,
    name: str | None = None,
) -> Any:
    """Decorate `function(data, parameter, ...)`, so that it is called with a magnitude's bin.

    Args:
        mag_range: (low, high), divided evenly among the bins, or an array with each bin's value.
            Without it, the parameter is None.
        randomly_negate: Negate the magnitude for half of the samples.
        mag_to_param: Turns a magnitude into the parameter, with NumPy.
        param_device: Has no effect, since the parameter is uploaded where it is needed.
        name: By default the function's.
    """
    if function is None:
        return functools.partial(
            augmentation,
            mag_range=mag_range,
            randomly_negate=randomly_negate,
            mag_to_param=mag_to_param,
            param_device=param_device,
            name=name,
        )
    if isinstance(function, _Augmentation) or len(inspect.signature(function).parameters) < 2:
        raise TypeError(
            "an augmentation is made from a function of the data and a parameter; to change an "
            "existing one, call its augmentation method"
        )
    settings = bool(randomly_negate), mag_to_param or np.asarray, param_device or "cpu"
    return _Augmentation(function, mag_range, *settings, name or function.__name__)


def select(
    ops: Sequence[Callable[..., Any]], selected_op_idx: DataNode, *op_args: Any, **op_kwargs: Any
) -> Any:
    """Send each sample through the one of `ops` that its integer in `selected_op_idx` names."""
    if len(ops) == 1:
        return REWRITE.get()(ops[0])(*op_args, **op_kwargs)
    branches, results = split(selected_op_idx, len(ops)), []
    for branch, op in zip(branches, ops, strict=True):
        with scope(branch=branch):
            results.append(REWRITE.get()(op)(*op_args, **op_kwargs))
    return merge_nested(branches, results, "the result")


class Policy:
    """Sub-policies for `apply_auto_augment`: lists of (augmentation, probability, bin)."""

    def __init__(
        self,
        name: str,
        num_magnitude_bins: int,
        sub_policies: Sequence[Sequence[tuple[_Augmentation, float, int | None]]],
    ):
        self.name, self.num_magnitude_bins = name, num_magnitude_bins
        self.sub_policies = tuple(map(tuple, sub_policies))
        if not self.sub_policies:
            raise ValueError("a policy needs at least one sub-policy")
        stages = [stage for each in self.sub_policies for stage in each]
        for each, probability, index in stages:
            if not isinstance(each, _Augmentation):
                raise TypeError(f"{each!r} must be decorated with @augmentation")
            if not 0 <= probability <= 1:
                raise ValueError(f"a probability must be from 0 to 1, not {probability}")
            if each.mag_range is not None and index not in range(num_magnitude_bins):
                raise ValueError(
                    f"{each.name} needs a bin from 0 to {num_magnitude_bins - 1}, not {index}"
                )
        self.augmentations = {each.name: each for each, _, _ in stages}
