# Written by `python docs/reference.py` from the operators' declarations. Do not edit.
# fmt: off
# ruff: noqa
"""Operators that add noise."""

from typing import Any, Literal, TypedDict, Unpack, overload
from dalliance._typing import BoolLike, Data, Device, IntLike, PerSample

class _Hints1(TypedDict, total=False):
    bytes_per_sample_hint: Any
    preserve: Any

@overload
def gaussian(x: Data, /, *, mean: PerSample | None = 0.0, stddev: PerSample | None = 1.0,
    per_channel: BoolLike | None = True, seed: IntLike | None = None, noise: Any = None,
    return_noise: Literal[False] | None = False, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Add normally distributed noise, in the input's own units. Integers round and saturate.

    Args:
        mean: The noise's centre; one value, or one for each channel.
        stddev: Its standard deviation, 0 or more; one value, or one for each channel.
        per_channel: Draw for each element. If false, a pixel's channels share one draw.
        noise: Noise to add in place of a drawn one. It broadcasts to the input.
        return_noise: Also return the noise, as floats, before rounding and saturation.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """
@overload
def gaussian(x: Data, /, *, mean: PerSample | None = 0.0, stddev: PerSample | None = 1.0,
    per_channel: BoolLike | None = True, seed: IntLike | None = None, noise: Any = None,
    return_noise: Literal[True], name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> tuple[Data, Data]: ...
@overload
def gaussian(x: Data, /, *, mean: PerSample | None = 0.0, stddev: PerSample | None = 1.0,
    per_channel: BoolLike | None = True, seed: IntLike | None = None, noise: Any = None,
    return_noise: BoolLike | None = False, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...

@overload
def salt_and_pepper(x: Data, /, *, prob: PerSample | None = 0.05, salt_vs_pepper: PerSample | None = 0.5,
    salt_val: PerSample | None = None, pepper_val: PerSample | None = None, per_channel: BoolLike | None = False,
    seed: IntLike | None = None, noise: Any = None, return_noise: Literal[False] | None = False,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Set random pixels to a high value, the salt, or a low one, the pepper.

    Each number may be one value, or one for each channel.

    Args:
        prob: The chance that a pixel is replaced, from 0 to 1.
        salt_vs_pepper: The chance that a replaced pixel is salt, from 0 to 1.
        salt_val: By default an integer type's highest value, or 1 for floats.
        pepper_val: By default an integer type's lowest value, or -1 for floats.
        per_channel: Draw for each element, not for each pixel.
        noise: Signs to use in place of drawn ones. They broadcast to the input.
        return_noise: Also return the signs, as int8: 1 for salt, -1 for pepper, else 0.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """
@overload
def salt_and_pepper(x: Data, /, *, prob: PerSample | None = 0.05, salt_vs_pepper: PerSample | None = 0.5,
    salt_val: PerSample | None = None, pepper_val: PerSample | None = None, per_channel: BoolLike | None = False,
    seed: IntLike | None = None, noise: Any = None, return_noise: Literal[True], name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> tuple[Data, Data]: ...
@overload
def salt_and_pepper(x: Data, /, *, prob: PerSample | None = 0.05, salt_vs_pepper: PerSample | None = 0.5,
    salt_val: PerSample | None = None, pepper_val: PerSample | None = None, per_channel: BoolLike | None = False,
    seed: IntLike | None = None, noise: Any = None, return_noise: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

@overload
def shot(x: Data, /, *, factor: PerSample | None = 12.0, per_channel: BoolLike | None = True,
    seed: IntLike | None = None, noise: Any = None, return_noise: Literal[False] | None = False,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Count photons: give `poisson(x / factor) * factor`. Negative values become 0.

    Args:
        factor: What one photon adds, in the input's own units, so more is noisier. 0 changes
            nothing. One value, or one for each channel.
        per_channel: Draw for each element. If false, a pixel's channels share their draws.
        noise: Noise to add in place of a drawn one. It broadcasts to the input.
        return_noise: Also return what was added, as floats, before rounding and saturation.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """
@overload
def shot(x: Data, /, *, factor: PerSample | None = 12.0, per_channel: BoolLike | None = True,
    seed: IntLike | None = None, noise: Any = None, return_noise: Literal[True], name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> tuple[Data, Data]: ...
@overload
def shot(x: Data, /, *, factor: PerSample | None = 12.0, per_channel: BoolLike | None = True,
    seed: IntLike | None = None, noise: Any = None, return_noise: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...

@overload
def speckle(x: Data, /, *, stddev: PerSample | None = 0.1, mean: PerSample | None = 0.0,
    per_channel: BoolLike | None = True, seed: IntLike | None = None, noise: Any = None,
    return_noise: Literal[False] | None = False, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Add noise in proportion to the signal: `x + x * noise`, where the noise is normal.

    Args:
        mean: The noise's centre, as a fraction of the signal; one value, or one for each channel.
        stddev: Its standard deviation, likewise. 0 or more.
        per_channel: Draw for each element. If false, a pixel's channels share one draw.
        noise: Fractions to use in place of drawn ones. They broadcast to the input.
        return_noise: Also return the fractions, as floats.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """
@overload
def speckle(x: Data, /, *, stddev: PerSample | None = 0.1, mean: PerSample | None = 0.0,
    per_channel: BoolLike | None = True, seed: IntLike | None = None, noise: Any = None,
    return_noise: Literal[True], name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> tuple[Data, Data]: ...
@overload
def speckle(x: Data, /, *, stddev: PerSample | None = 0.1, mean: PerSample | None = 0.0,
    per_channel: BoolLike | None = True, seed: IntLike | None = None, noise: Any = None,
    return_noise: BoolLike | None = False, name: str | None = None, device: Device | None = None,
    batch_size: IntLike | None = None, layout: str | None = None, **hints: Unpack[_Hints1]) -> Any: ...

@overload
def uniform(x: Data, /, *, range: PerSample | None = (-1.0, 1.0), per_channel: BoolLike | None = True,
    seed: IntLike | None = None, noise: Any = None, return_noise: Literal[False] | None = False,
    name: str | None = None, device: Device | None = None, batch_size: IntLike | None = None,
    layout: str | None = None, **hints: Unpack[_Hints1]) -> Data:
    """Add uniformly distributed noise, in the input's own units. Integers round and saturate.

    Args:
        range: (low, high), or one such pair for each channel. The noise is at least low, and below
            high unless the two are equal.
        per_channel: Draw for each element. If false, a pixel's channels share one draw.
        noise: Noise to add in place of a drawn one. It broadcasts to the input.
        return_noise: Also return the noise, as floats, before rounding and saturation.
        seed: Replaces the pipeline's seed for this operator; on a reader it seeds the order.
    """
@overload
def uniform(x: Data, /, *, range: PerSample | None = (-1.0, 1.0), per_channel: BoolLike | None = True,
    seed: IntLike | None = None, noise: Any = None, return_noise: Literal[True], name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> tuple[Data, Data]: ...
@overload
def uniform(x: Data, /, *, range: PerSample | None = (-1.0, 1.0), per_channel: BoolLike | None = True,
    seed: IntLike | None = None, noise: Any = None, return_noise: BoolLike | None = False, name: str | None = None,
    device: Device | None = None, batch_size: IntLike | None = None, layout: str | None = None,
    **hints: Unpack[_Hints1]) -> Any: ...
