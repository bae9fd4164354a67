"""DALI's loader of compiled operators, which is not offered."""

from typing import Any, NoReturn

__all__ = ["load_library"]


def load_library(library_path: Any, global_symbols: bool = False) -> NoReturn:
    """Refuse, since such a library is linked against DALI."""
    raise NotImplementedError(
        f"{library_path} is compiled for DALI, and dalliance cannot load it; write its operator "
        "with fn.python_function, or as a subclass of Operator"
    )
