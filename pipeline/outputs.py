"""A pipeline's outputs: how they are nested, and what was declared of each."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dalliance.pipeline.operators.arguments import DTypeArg, static_value
from dalliance.pipeline.operators.node import DataNode
from dalliance.pipeline.operators.operator import as_node
from dalliance.pipeline.sources.structure import Structure, flatten
from dalliance.pipeline.sources.tensors import TensorList


def output_nodes(result: Any) -> tuple[list[DataNode], Structure]:
    """Return the nodes that a graph's function gave, and unless it is a tuple their structure."""
    if not isinstance(result, Mapping) and not hasattr(result, "_fields"):
        result = tuple(result) if isinstance(result, tuple | list) else (result,)
    outputs: list[Any] = []
    structure = flatten(result, outputs, lambda part: part is not result and _is_constant(part))
    if not outputs or any(output is None for output in outputs):
        raise ValueError("a pipeline needs outputs: return nodes from its function")
    is_plain = structure == (tuple, None, (None,) * len(outputs))
    return [as_node(output) for output in outputs], None if is_plain else structure


def _is_constant(container: Any) -> bool:
    """Whether a container among the outputs holds no node, and so is an array."""
    leaves: list[Any] = []
    flatten(container, leaves)
    return not isinstance(container, Mapping) and not any(isinstance(x, DataNode) for x in leaves)


class Declared:
    """`output_dtype`, `output_ndim` and `output_layout`: each is one value, or one per output."""

    def __init__(self, dtype: Any, ndim: Any, layout: Any):
        self._given = {"dtype": dtype, "ndim": ndim, "layout": layout}
        self._is_empty = dtype is None and ndim is None and layout is None
        self.lists: dict[str, list[Any]] = {}

    def fit(self, count: int) -> None:
        for name, kind in {"dtype": DTypeArg, "ndim": int | None, "layout": str | None}.items():
            given = self._given[name]
            values = given if isinstance(given, list | tuple) else [given] * count
            if len(values) != count:
                raise ValueError(f"output_{name} has {len(values)} values for {count} outputs")
            self.lists[name] = [static_value(f"output_{name}", each, kind) for each in values]
        if any(ndim is not None and ndim < 0 for ndim in self.lists["ndim"]):
            raise ValueError(f"output_ndim must be 0 or more, not {self._given['ndim']}")

    def check(self, outputs: tuple[TensorList, ...]) -> None:
        """Raise unless each batch is as declared. One without a layout takes the declared one."""
        for place, batch in enumerate(() if self._is_empty else outputs):
            if self.lists["layout"][place] and not batch.layout():
                batch.set_layout(self.lists["layout"][place])
            found = {"dtype": batch.dtype, "ndim": batch.ndim(), "layout": batch.layout()}
            for name, value in found.items():
                if (wanted := self.lists[name][place]) is not None and wanted != value:
                    raise ValueError(
                        f"output {place} has the {name} {value}, but output_{name} says {wanted}"
                    )
