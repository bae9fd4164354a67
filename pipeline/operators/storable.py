"""The classes whose values, as operators' arguments, a serialized pipeline may hold."""

from collections.abc import Callable
from typing import TypeVar

_Class = TypeVar("_Class", bound=type)

STORABLE: dict[str, type] = {}


def storable(name: str) -> Callable[[_Class], _Class]:
    """Mark an enumeration or a dataclass of plain data. Its name and fields become a format."""

    def register(cls: _Class) -> _Class:
        STORABLE[name] = cls
        return cls

    return register
