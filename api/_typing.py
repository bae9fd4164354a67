"""The types that the operators' signatures name."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy import typing as npt

from dalliance.augment.tensors.constants import ConstantNode
from dalliance.pipeline.operators.enums import DALIDataType
from dalliance.pipeline.operators.node import DataNode

_T = TypeVar("_T")

# Checkers choose the narrowest constraint that fits, so `Any` takes only what fits no other.
Data = TypeVar("Data", Any, DataNode, list[DataNode], npt.NDArray[Any])
"""An operator's only input, which its result is like."""

Nodes = TypeVar("Nodes", Any, DataNode, list[DataNode])
"""The first of several inputs. An array says nothing of the result, as the next may be a node."""


class _SupportsArray(Protocol):
    def __array__(self) -> Any: ...


_Numbers: TypeAlias = Sequence[float] | Sequence[Sequence[float]] | list[Any] | tuple[Any, ...]

PerSample: TypeAlias = float | DataNode | _Numbers | Sequence[DataNode] | _SupportsArray
"""A number, an array, a list, or a graph node that gives one of these for each sample."""

IntLike: TypeAlias = int | np.integer[Any] | ConstantNode
FloatLike: TypeAlias = float | np.floating[Any] | IntLike
BoolLike: TypeAlias = bool | np.bool_ | IntLike
DTypeLike: TypeAlias = DALIDataType | npt.DTypeLike
PathLike: TypeAlias = str | bytes | os.PathLike[Any]
Several: TypeAlias = Sequence[_T] | npt.NDArray[Any] | ConstantNode
OneOrSeveral: TypeAlias = _T | Several[_T]

Device: TypeAlias = Literal["cpu", "gpu", "mixed"] | str
"""Editors offer the three, and a variable that holds one passes too."""
