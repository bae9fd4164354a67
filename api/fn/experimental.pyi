# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa
"""The operators that DALI keeps, or once kept, under `fn.experimental`. Here they are stable."""

from typing import Any, Literal, TypedDict, Unpack
from dalliance._typing import BoolLike, Data, Device, DTypeLike, IntLike, PerSample
from dalliance.pipeline.operators.enums import DALIInterpType
from dalliance.fn import debayer as debayer
from dalliance.fn import decoders as decoders
from dalliance.fn import equalize as equalize
from dalliance.fn import filter as filter
from dalliance.fn import median_blur as median_blur
from dalliance.fn import peek_image_shape as peek_image_shape
from dalliance.fn import remap as remap
from dalliance.fn import resize as resize
from dalliance.fn import tensor_resize as tensor_resize

class _Hints1(TypedDict, total=False):
    bytes_per_sample_hint: Any
    preserve: Any

def dilate(x: Data, /, *, mask_size: PerSample | None = (3, 3), anchor: PerSample | None = (-1, -1),
    iterations: IntLike | None = 1,
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Replace each level by the largest in a rectangle around it, in its own channel.

    Takes any type. Masks are treated as pictures are, and boxes stay as they are.

    Args:
        mask_size: The rectangle's (width, height), in DALI's order, or one number for both.
        anchor: Its (x, y) that lies on the output's pixel. -1 is the middle.
        iterations: Applies it this many times, as one rectangle of up to 4,095 pixels a side.
        border_mode: What lies outside the input: "constant" and "replicate", which both leave it
            out; "reflect" and "reflect_101", which mirror with and without the edge; or "wrap".
    """

def erode(x: Data, /, *, mask_size: PerSample | None = (3, 3), anchor: PerSample | None = (-1, -1),
    iterations: IntLike | None = 1,
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Replace each level by the smallest in a rectangle around it, in its own channel.

    Takes any type. Masks are treated as pictures are, and boxes stay as they are.

    Args:
        mask_size: The rectangle's (width, height), in DALI's order, or one number for both.
        anchor: Its (x, y) that lies on the output's pixel. -1 is the middle.
        iterations: Applies it this many times, as one rectangle of up to 4,095 pixels a side.
        border_mode: What lies outside the input: "constant" and "replicate", which both leave it
            out; "reflect" and "reflect_101", which mirror with and without the edge; or "wrap".
    """

def warp_perspective(x: Data, /, matrix: PerSample | None = (1, 0, 0, 0, 1, 0, 0, 0, 1), *,
    inverse_map: BoolLike | None = True, pixel_origin: Literal['corner', 'center'] | None = 'corner',
    border_mode: Literal['constant', 'replicate', 'reflect', 'reflect_101', 'wrap'] | None = 'constant',
    size: PerSample | None = None, fill_value: PerSample | None = None,
    interp_type: PerSample | None = DALIInterpType.INTERP_LINEAR, dtype: DTypeLike | None = None,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Warp a picture by a matrix, as `fn.perspective(x, matrix)` does.

    As in DALI, a `fill_value` is ignored unless the border is constant.

    Args:
        matrix: Three rows of three numbers. The output at (x, y) is the input at (u / w, v / w),
            where (u, v, w) is `matrix @ (x, y, 1)`. It may be the second positional argument.
        inverse_map: False if the matrix takes the input's points to the output's instead.
        size: The output's (height, width). By default it is the input's.
        pixel_origin: Where (0, 0) lies in the first pixel: at its "corner", or at its "center"
            as in OpenCV.
        fill_value: The value, or one for each channel, of a constant border. By default it is 0.
        border_mode: What lies outside the input: "constant"; "replicate", which repeats the edge;
            "reflect" and "reflect_101", which mirror with and without the edge repeated; or "wrap".
            None is "constant" if there is a `fill_value`, and else "replicate".
        interp_type: `INTERP_NN`, `INTERP_LINEAR` or `INTERP_CUBIC`. None of them antialiases.
        dtype: The output's type, by default the input's. Values are not rescaled.
    """

def __getattr__(name: str) -> Any: ...
