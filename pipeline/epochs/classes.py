"""Finds the classes of a graph's items, and the weights that follow from them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.operators.node import Step
from dalliance.pipeline.sources.base import Classes, Reader


def first_classes(steps: Iterable[Step]) -> Classes:
    """Return those of the first reader that was written, among the readers that know theirs."""
    for step in sorted(steps, key=lambda step: step.serial):
        if isinstance(step.operator, Reader) and (classes := step.operator.classes()):
            return classes
    raise ValueError(
        "only fn.readers.file knows each item's class, so this needs a graph with that reader, or "
        "its own output. With another reader, give sample_weights a number for each item"
    )


def item_weights(given: Any, graph: Graph) -> Any:
    """Return `sample_weights` as numbers, if it was given as "balanced" or as a function."""
    if isinstance(given, str):
        if given != "balanced":
            raise ValueError(
                f'sample_weights must be numbers, a function or "balanced", not {given!r}'
            )
        labels = first_classes(graph.steps).labels
        _, places, counts = np.unique(labels, return_inverse=True, return_counts=True)
        return 1 / counts[places]
    return given(first_classes(graph.steps).labels) if callable(given) else given
