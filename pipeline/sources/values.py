"""Turns one value of a user's sample into an array, with the layout and role that it implies."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image

from dalliance.kernels.plan.numbers import MAX_LANES
from dalliance.pipeline.operators.context import Described
from dalliance.pipeline.operators.roles import MASK
from dalliance.pipeline.sources.intake import as_sample
from dalliance.pipeline.sources.pil_pictures import picture_as_array


def is_tensor(value: Any) -> bool:
    """Whether a value is PyTorch's. It never imports PyTorch."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def described(value: Any, mode: str = "") -> Described:
    """A PIL picture is converted to `mode`, unless that is empty."""
    if isinstance(value, Image.Image):
        is_mask = value.mode == "P" and mode in ("", "P")
        return Described(picture_as_array(value, mode), "HWC", MASK if is_mask else None)
    if isinstance(value, Mapping) and set(value) == {"bytes", "path"}:
        # A Hugging Face image with decode=False.
        value = value["bytes"] or np.fromfile(value["path"], np.uint8)
    array = as_sample(value.encode() if isinstance(value, str) else value, copy=False)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"a {type(value).__name__} is not an array of numbers")
    tv_tensors = sys.modules.get("torchvision.tv_tensors")
    if isinstance(value, getattr(tv_tensors, "Mask", ())):
        # torchvision puts channels first, but people also wrap arrays of shape (H, W, 1).
        return Described(array, "CHW" if array.ndim == 3 and array.shape[2] != 1 else "", MASK)
    if array.ndim == 3 and is_tensor(value) and array.shape[0] <= MAX_LANES < array.shape[2]:
        return Described(array, "CHW")
    return Described(array)
