"""What an operator's call returns, as editors and type checkers are told."""

from typing import Literal, NamedTuple, TypeAlias

Outputs: TypeAlias = int | Literal["tuple", "dict", "any"]
"""A number of outputs, a tuple of any length, a dict by name, or whatever the arguments decide."""


class ResultForm(NamedTuple):
    usual: Outputs = 1
    switch: str | None = None
    """An argument or further inputs that, when given, make the result `switched`."""
    switched: Outputs = "any"
    as_list: bool = False
    """Several outputs come in a list, for DALI's scripts that tell them from one output by that."""
