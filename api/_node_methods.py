"""Says which operators the methods of a graph node, and Python's operators on it, stand for."""

import functools
from typing import Any

from dalliance import fn
from dalliance.augment.tensors.arithmetic import apply
from dalliance.augment.tensors.constants import shape_of
from dalliance.augment.tensors.functions import OPERATORS
from dalliance.augment.tensors.indexing import subscript
from dalliance.pipeline.operators.node import DataNode
from dalliance.pipeline.operators.transfer import Copy


def _rounded(node: DataNode, digits: int | None = None) -> Any:
    if digits:
        raise TypeError(
            f"a node rounds to whole numbers only; use round(x * 1e{digits}) / 1e{digits}"
        )
    return apply("round", node)


DataNode._methods = {
    **{name: functools.partial(apply, name) for name in OPERATORS},
    "pos": lambda node: node,
    "round": _rounded,
    "getitem": subscript,
    "shape": shape_of,
    "property": lambda node, **arguments: fn.get_property(node, **arguments),
    "gpu": lambda node: Copy(device="gpu")(node),
    "cpu": lambda node: Copy(device="cpu")(node),
}
