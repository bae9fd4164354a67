"""`python_function` on PyTorch's tensors."""

from typing import Any

import numpy as np
import torch

from dalliance._classes import OperatorClass
from dalliance.pipeline.function import as_function
from dalliance.pipeline.operators.enums import DALIDataType
from dalliance.pipeline.sources.python_function import PythonFunction

to_torch_type = {each: torch.from_numpy(np.empty(0, each.dtype)).dtype for each in DALIDataType}
"""PyTorch's dtype for each member of `types`, and so for a batch's `dtype`."""


def _tensors(value: Any) -> Any:
    return list(map(_tensors, value)) if isinstance(value, list) else torch.from_numpy(value)


def _arrays(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_arrays, value))
    return value.numpy(force=True) if isinstance(value, torch.Tensor) else value


class _OnTensors(PythonFunction, kind="torch_python_function"):
    """`fn.python_function` for a function that takes and returns PyTorch's tensors on the CPU."""

    def validate(self) -> None:
        super().validate()
        function = self.function
        self.function = lambda *inputs, **rng: _arrays(function(*map(_tensors, inputs), **rng))


torch_python_function = as_function(_OnTensors)


class TorchPythonFunction(OperatorClass):
    """`fn.torch_python_function` as a class of `ops`."""

    function = staticmethod(torch_python_function)
