"""The graph that a `Transform`'s function wrote for one kind of inputs."""

from __future__ import annotations

import sys
from collections import deque
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.memory import Pool
from dalliance.pipeline.execution.descriptors import Signature
from dalliance.pipeline.execution.plan import Plan
from dalliance.pipeline.execution.single import SampleRunner
from dalliance.pipeline.graph.graph import Graph
from dalliance.pipeline.operators.node import DataNode, Identity, Step
from dalliance.pipeline.sources.base import has_own_samples
from dalliance.pipeline.sources.structure import flatten, unflatten
from dalliance.pipeline.sources.tv_results import as_tv_tensors
from dalliance.pipeline.sources.values import is_tensor

_pool = Pool(keep=4)


@dataclass(frozen=True, eq=False, repr=False)
class Passed:
    """Stands for an input that holds no numbers, such as a name. It can only be returned."""

    place: int
    name: str

    def __repr__(self) -> str:
        return f"the input {self.name}, which holds no numbers and can only be returned"

    def __bool__(self) -> NoReturn:
        raise TypeError(f"{self.name} is no array, so the function can only pass it on")

    def __eq__(self, other: object) -> NoReturn:
        self.__bool__()


@dataclass(frozen=True)
class _Result:
    place: int


class TracedFunction:
    """The graph for one kind of inputs, and the way from its outputs to the function's result."""

    def __init__(
        self,
        result: Any,
        written: list[Identity],
        inputs: dict[str, tuple[Step, Signature]],
        given: list[Any],
    ):
        returned: list[Any] = []
        self._structure = flatten(result, returned)
        nodes = list({x.key: x for x in returned if isinstance(x, DataNode)}.values())
        if not nodes:
            raise ValueError(f"a Transform's function must return nodes, not {result!r}")
        graph = Graph(nodes, written)
        _require_one_sample_on_host(graph)
        self._plan, self._inputs = Plan(graph), list(inputs.values())
        self._idle: deque[SampleRunner] = deque()
        self._is_all_nodes = len(nodes) == len(returned)
        results = {x.key: _Result(at) for at, x in enumerate(nodes)}
        self._returned = [results[x.key] if isinstance(x, DataNode) else x for x in returned]
        scalars = {step for step, signature in self._inputs if not signature.shape}
        places = {each.step: at for at, each in enumerate(given) if isinstance(each, DataNode)}
        self._scalars = [(at, places[x.step]) for at, x in enumerate(nodes) if x.step in scalars]
        """The places, among the results and the inputs, of single numbers that are passed on."""
        self._origins = [places.get(x.step) for x in nodes]
        """For each result that is an input, that input's place."""
        self._first = min(places.values(), default=None)
        self.draws = any(step.operator.is_drawing for step in graph.steps)
        self.kinds = {name: f"{len(s.shape)}-D {s.dtype}" for name, (_, s) in inputs.items()}
        self.encoded = [name for name, kind in self.kinds.items() if kind == "1-D uint8"]

    def run(
        self, arrays: list[Array], seed: int, epoch: int, position: int, like: list[Any] | None
    ) -> list[Any]:
        """Return the outputs. `like` has the inputs, if any of them is one of `tv_tensors`."""
        try:
            runner = self._idle.pop()
        except IndexError:
            runner = SampleRunner(self._plan, self._inputs, _pool)
        results = runner.run(arrays, seed, epoch, position)
        if like:
            originals = [None if at is None else like[at] for at in self._origins]
            results = as_tv_tensors(results, runner.forms(), originals)
        self._idle.append(runner)
        return results

    def arrange(self, results: list[Any], given: list[Any]) -> Any:
        first = None if self._first is None else given[self._first]
        if type(first) is not np.ndarray and is_tensor(first) and not is_tensor(results[0]):
            results = list(map(sys.modules["torch"].from_numpy, results))
        for at, place in self._scalars:
            if isinstance(given[place], int | float | np.generic):  # a label stays a number
                results[at] = given[place]
        if self._is_all_nodes:
            return unflatten(self._structure, iter(results)) if self._structure else results[0]
        leaves = (results[x.place] if type(x) is _Result else x for x in self._returned)
        leaves = (given[x.place] if type(x) is Passed else x for x in leaves)
        return unflatten(self._structure, leaves)


def _require_one_sample_on_host(graph: Graph) -> None:
    for step in graph.steps:
        operator = step.operator
        if has_own_samples(step):
            problem = "reads samples, but a Transform is given its inputs"
        elif operator.mixes_samples:
            problem = "works across a batch, but a Transform sees one sample"
        elif operator.device in ("gpu", "mixed"):
            problem = "asks for the GPU, but a Transform runs on the CPU"
        else:
            continue
        raise ValueError(f"{graph.culprit(step)} {problem}; use it in a pipeline")
