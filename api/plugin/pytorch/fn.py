"""Operators that call PyTorch."""

from dalliance.plugin.pytorch._functions import torch_python_function

__all__ = ["torch_python_function"]
