"""DALI's plugin for Triton's server, which is not offered."""

from typing import Any, NoReturn

__all__ = ["autoserialize"]


def autoserialize(pipeline: Any) -> NoReturn:
    """Refuse, since Triton's DALI back end loads only DALI's own graphs."""
    raise NotImplementedError(
        "Triton's DALI back end cannot run a dalliance pipeline; run the pipeline in Triton's "
        "Python back end"
    )
