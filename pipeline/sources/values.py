"""Turns one value of a user's sample into an array, with the layout and role that it implies."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from dalliance.kernels.plan.numbers import MAX_LANES
from dalliance.pipeline.operators.context import Described
from dalliance.pipeline.operators.roles import MASK, Boxes, BoxFormat, Keypoints
from dalliance.pipeline.sources.intake import as_sample
from dalliance.pipeline.sources.pil_pictures import picture_as_array

BOX_FORMATS: dict[str, BoxFormat] = {"XYXY": "ltrb", "XYWH": "xywh", "CXCYWH": "cxcywh"}
_ARRAY_TYPES = Image.Image, float, Sequence  # asking a PIL picture for a protocol would copy it
_ARRAY_PROTOCOLS = "__array__", "__array_interface__", "__dlpack__"


def is_tensor(value: Any) -> bool:
    """Whether a value is PyTorch's. It never imports PyTorch."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def may_hold_numbers(value: Any) -> bool:
    """Whether a value is meant as an array, unlike None, a name, a date or a user's own object."""
    if isinstance(value, str):
        return False
    if isinstance(value, int):
        return -(1 << 63) <= value < 1 << 64
    return isinstance(value, _ARRAY_TYPES) or any(hasattr(value, x) for x in _ARRAY_PROTOCOLS)


def is_channels_first(value: Any) -> bool:
    """Whether a value is a PyTorch tensor of three axes, of which the last cannot be channels."""
    if not is_tensor(value) or value.ndim != 3:
        return False
    return bool(value.shape[2] > MAX_LANES and value.shape[2] >= min(value.shape[:2]))


def is_encoded_picture(value: Any) -> bool:
    """Whether a value is a Hugging Face image with decode=False."""
    return isinstance(value, Mapping) and set(value) == {"bytes", "path"}


def check_canvas(boxes: Any, values: Sequence[Any]) -> None:
    """Refuse torchvision's boxes if the values have pictures, but none of the boxes' size."""
    marked = getattr(sys.modules.get("torchvision.tv_tensors"), "Image", ())
    sizes = [x.size[::-1] for x in values if isinstance(x, Image.Image)]
    sizes += [x.shape[-2:] for x in values if isinstance(x, marked) or is_channels_first(x)]
    if sizes and tuple(boxes.canvas_size) not in sizes:
        raise ValueError(
            f"its canvas_size is {tuple(boxes.canvas_size)}, but the picture's height and width "
            f"are {tuple(sizes[0])}"
        )


def described(value: Any, mode: str = "") -> Described:
    """A PIL picture is converted to `mode`, unless that is empty."""
    if isinstance(value, Image.Image):
        is_mask = value.mode == "P" and mode in ("", "P")
        return Described(picture_as_array(value, mode), "HWC", MASK if is_mask else None)
    if is_encoded_picture(value):
        value = value["bytes"] or np.fromfile(value["path"], np.uint8)
    array = as_sample(value.encode() if isinstance(value, str) else value, copy=False)
    if array.dtype.kind not in "biuf":
        if isinstance(value, np.ndarray):
            raise TypeError(f"an array must hold real numbers or booleans, not {value.dtype}")
        raise TypeError(f"a {type(value).__name__} is not an array of numbers")
    tv_tensors = sys.modules.get("torchvision.tv_tensors")
    if not isinstance(value, getattr(tv_tensors, "TVTensor", ())):
        return Described(array)
    if isinstance(value, getattr(tv_tensors, "Image", ())):
        return Described(array, "CHW" * (array.ndim == 3))
    if isinstance(value, getattr(tv_tensors, "Video", ())):
        return Described(array, "FCHW" * (array.ndim == 4))
    if isinstance(value, getattr(tv_tensors, "Mask", ())):
        # torchvision puts channels first, but people also wrap arrays of shape (H, W, 1).
        return Described(array, "CHW" if array.ndim == 3 and array.shape[2] != 1 else "", MASK)
    if isinstance(value, getattr(tv_tensors, "BoundingBoxes", ())):
        format = BOX_FORMATS.get(vars(value)["format"].name)  # rotated boxes stay plain numbers
        return Described(array, "", format and Boxes(format, relative=False))
    if isinstance(value, getattr(tv_tensors, "KeyPoints", ())):
        return Described(array, "", Keypoints(relative=False, per_box=array.ndim == 3))
    return Described(array)
