"""Example graphs for every operator. The suites of shared properties run over all of them.

Each module here lists `CASES`. `test_every_operator_has_a_case` fails for an operator in none.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tests.running import make


@dataclass(frozen=True)
class Case:
    name: str
    graph: Callable[..., Any]
    """Takes a node for each input, and returns one or more nodes."""
    inputs: Callable[..., list] = list
    """Returns a list of samples for each input. With `dtypes`, it takes the dtype."""
    layout: Any = None
    dtypes: tuple = ()
    """The input dtypes that the graph takes. The default tests use the first, CUDA tests all."""
    mixes: bool = False
    """Its results depend on the batch, as mixup's do."""

    def data(self, dtype=None):
        return self.inputs(dtype or self.dtypes[0]) if self.dtypes else self.inputs()

    def pipeline(self, data, **settings):
        return make(self.graph, *data, layout=self.layout, **settings)


def all_cases():
    modules = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
    return [case for name in modules for case in importlib.import_module(name).CASES]
