"""RandAugment, TrivialAugment and AutoAugment over lists of `augmentation` functions."""

import functools
from collections.abc import Collection, Sequence
from typing import Any, cast

import numpy as np

from dalliance import fn, types
from dalliance._typing import Nodes
from dalliance.augment.recipes.policies import Suite
from dalliance.auto_aug import augmentations as standard
from dalliance.auto_aug.core import Policy, select, signed_bin

# In DALI's order.
_NAMES = """translate_x translate_y shear_x shear_y rotate brightness contrast color sharpness
    posterize solarize equalize auto_contrast identity"""


def listed(suite: Suite) -> list[Any]:
    """Return the standard augmentations with a suite's ranges."""
    result = []
    for name in _NAMES.split():
        in_pixels = name.startswith("translate") and not suite.relative
        each, span = getattr(standard, name + "_no_shape" * in_pixels), suite.spans[name]
        if each.mag_range is not None:
            each = each.augmentation((span.first, span.last), span.signed)
            if each.mag_to_param is standard.shift_enhance_range and not span.centre:
                each = each.augmentation(mag_to_param=None)
        result.append(each)
    return result


def _draws(
    augmentations: Collection[Any], arguments: Collection[str], seed: int | None, count: int
) -> Any:
    """Check a policy's extra arguments, and return a node of `count` draws from [0, 1)."""
    if unused := set(arguments).difference(*(each.keywords for each in augmentations)):
        raise TypeError(f"no augmentation takes the argument {min(unused)}")
    return fn.random.uniform(range=(0, 1), shape=count, seed=seed, dtype=types.FLOAT64)


def _below(count: int, draw: Any) -> Any:
    # A cast rounds, so an integer division takes the whole part.
    return fn.cast(fn.cast(draw * 2**40, dtype=types.INT64) * count // (2**40 + 1), dtype=np.int32)


def _one_round(
    augmentations: Sequence[Any], data: Any, pick: Any, sign: Any, index: Any, **arguments: Any
) -> Any:
    if not augmentations:
        raise ValueError("the list of augmentations is empty")
    signed = signed_bin(index, _below(2, sign))
    chosen = _below(len(augmentations), pick)
    return select(augmentations, chosen, data, magnitude_bin=signed, **arguments)


def apply_rand_augment(
    augmentations: Sequence[Any],
    data: Nodes,
    n: int,
    m: int,
    num_magnitude_bins: int = 31,
    seed: int | None = None,
    **kwargs: Any,
) -> Nodes:
    """Apply `n` of these augmentations, drawn for each sample, at the bin `m`."""
    if n < 0 or m not in range(num_magnitude_bins):
        raise ValueError(f"n must be 0 or more, and m from 0 to {num_magnitude_bins - 1}")
    draws = _draws(augmentations, kwargs, seed, 2 * n)
    kwargs["num_magnitude_bins"] = num_magnitude_bins
    for at in range(n):
        data = _one_round(augmentations, data, draws[2 * at], draws[2 * at + 1], m, **kwargs)
    return data


def apply_trivial_augment(
    augmentations: Sequence[Any],
    data: Nodes,
    num_magnitude_bins: int = 31,
    seed: int | None = None,
    **kwargs: Any,
) -> Nodes:
    """Apply one of these augmentations, drawn for each sample, at a random bin."""
    draws = _draws(augmentations, kwargs, seed, 3)
    index = _below(num_magnitude_bins, draws[2])
    kwargs["num_magnitude_bins"] = num_magnitude_bins
    return cast(Nodes, _one_round(augmentations, data, draws[0], draws[1], index, **kwargs))


def apply_policy(policy: Policy, data: Any, seed: int | None = None, **kwargs: Any) -> Any:
    """Apply one sub-policy, drawn for each sample, each of whose stages has its own chance."""
    used = [each for stages in policy.sub_policies for each, _, _ in stages]
    draws = _draws(used, kwargs, seed, 1 + 2 * max(map(len, policy.sub_policies)))
    kwargs["num_magnitude_bins"] = policy.num_magnitude_bins

    def apply(stages: Sequence[Any], x: Any) -> Any:
        for at, (each, probability, index) in enumerate(stages):
            signed = signed_bin(index, _below(2, draws[2 * at + 2]))
            chosen = fn.cast(draws[2 * at + 1] < probability, dtype=np.int32)
            x = select([standard.identity, each], chosen, x, magnitude_bin=signed, **kwargs)
        return x

    ways = [functools.partial(apply, stages) for stages in policy.sub_policies]
    return select(ways, _below(len(ways), draws[0]), data)
