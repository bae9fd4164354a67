"""The operations of the policies, one by one, with DALI's names and ranges."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dalliance import fn, math
from dalliance.auto_aug.core import _Augmentation, augmentation

__all__ = [
    "auto_contrast", "brightness", "color", "contrast", "equalize", "identity", "invert",
    "posterize", "rotate", "sharpness", "shear_x", "shear_y", "solarize", "solarize_add",
    "translate_x", "translate_x_no_shape", "translate_y", "translate_y_no_shape",
]  # fmt: skip


# Scripts pass these four as `mag_to_param` when they change a range.
def warp_x_param(magnitude: Any) -> list[Any]:
    return [magnitude, 0]


def warp_y_param(magnitude: Any) -> list[Any]:
    return [0, magnitude]


def shift_enhance_range(magnitude: Any) -> Any:
    return magnitude + 1


def sharpness_kernel_shifted(magnitude: Any) -> Any:
    """`sharpness` takes the factor itself, and not a kernel."""
    return magnitude


sharpness_kernel = shift_enhance_range


def poster_mask_uint8(magnitude: Any) -> Any:
    """Return the mask of a byte's highest bits, from 1 to 8 of them."""
    return np.uint8(256 - 2 ** (8 - min(max(round(float(magnitude)), 1), 8)))


def _warped(data: Any, matrix: Any, fill_value: Any, interp_type: Any) -> Any:
    settings = {"fill_value": fill_value, "interp_type": interp_type}
    return fn.warp_affine(data, matrix=matrix, inverse_map=False, **settings)


def _shear(data: Any, slopes: Any, fill_value: Any = 128, interp_type: Any = None) -> Any:
    return _warped(data, fn.transforms.shear(shear=slopes), fill_value, interp_type)


def _shift(data: Any, pixels: Any, fill_value: Any = 128, interp_type: Any = None) -> Any:
    return _warped(data, fn.transforms.translation(offset=pixels), fill_value, interp_type)


def _shift_across(
    data: Any, shares: Any, shape: Any, fill_value: Any = 128, interp_type: Any = None
) -> Any:
    return _shift(data, shares * shape[1], fill_value, interp_type)


def _shift_down(
    data: Any, shares: Any, shape: Any, fill_value: Any = 128, interp_type: Any = None
) -> Any:
    return _shift(data, shares * shape[0], fill_value, interp_type)


def _signed(
    function: Callable[..., Any], name: str, largest: float, convert: Any = None
) -> _Augmentation:
    return augmentation(
        function, mag_range=(0, largest), randomly_negate=True, mag_to_param=convert, name=name
    )


def _rotate(
    data: Any,
    angle: Any,
    fill_value: Any = 128,
    interp_type: Any = None,
    rotate_keep_size: bool = True,
) -> Any:
    settings = {"fill_value": fill_value, "interp_type": interp_type}
    return fn.rotate(data, angle=angle, keep_size=rotate_keep_size, **settings)


def _contrast(data: Any, factor: Any) -> Any:
    """Pivot on the picture's mean grey, as Pillow does. The weights are BT.601's."""
    means = fn.reductions.mean(data, axis_names="HW")
    grey = fn.reductions.sum(means * np.array([0.299, 0.587, 0.114], np.float32))
    return fn.cast_like((data - grey) * factor + grey, data)


def _solarize_add(data: Any, amount: Any) -> Any:
    return fn.cast_like(math.min(data + (data < 128) * amount, 255), data)


shear_x = _signed(_shear, "shear_x", 0.3, warp_x_param)
shear_y = _signed(_shear, "shear_y", 0.3, warp_y_param)
translate_x = _signed(_shift_across, "translate_x", 1.0, warp_x_param)
translate_y = _signed(_shift_down, "translate_y", 1.0, warp_y_param)
translate_x_no_shape = _signed(_shift, "translate_x", 250, warp_x_param)
translate_y_no_shape = _signed(_shift, "translate_y", 250, warp_y_param)
rotate = _signed(_rotate, "rotate", 30)
brightness, color, contrast, sharpness = (
    _signed(function, name, 0.9, shift_enhance_range)
    for name, function in {
        "brightness": lambda data, factor: fn.brightness(data, brightness=factor),
        "color": lambda data, factor: fn.saturation(data, saturation=factor),
        "contrast": _contrast,
        "sharpness": lambda data, factor: fn.sharpness(data, factor=factor),
    }.items()
)
posterize = augmentation(
    lambda data, mask: data & mask,
    mag_range=(0, 4),
    mag_to_param=poster_mask_uint8,
    name="posterize",
)
solarize = augmentation(
    lambda data, level: fn.solarize(data, threshold=level), mag_range=(256, 0), name="solarize"
)
solarize_add = augmentation(
    _solarize_add, mag_range=(0, 110), mag_to_param=np.int32, name="solarize_add"
)
invert = augmentation(lambda data, _: fn.invert(data), name="invert")
equalize = augmentation(lambda data, _: fn.equalize(data), name="equalize")
auto_contrast = augmentation(lambda data, _: fn.autocontrast(data), name="auto_contrast")
identity = augmentation(lambda data, _: data, name="identity")
