"""DALI's older class interface is not offered. Its names tell what to use in their place."""

from typing import NoReturn as _NoReturn


def __getattr__(name: str) -> _NoReturn:
    raise AttributeError(
        f"dalliance has no ops.{name}; use the functions of dalliance.fn, also in define_graph. "
        "ops.RandomResizedCrop(size=224)(x) is fn.random_resized_crop(x, size=224), and "
        "ops.readers.File(file_root=root)() is fn.readers.file(file_root=root)"
    )
