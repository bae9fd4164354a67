"""DALI's `auto_aug.trivial_augment`."""

from typing import Any

from dalliance.augment.recipes.policies import ENHANCEMENTS, Span, TrivialAugment
from dalliance.auto_aug._suites import dali_suite
from dalliance.pipeline.execution.direct import call
from dalliance.pipeline.operators.enums import DALIInterpType


def trivial_augment_wide(
    data: Any,
    num_magnitude_bins: int = 31,
    shape: Any = None,
    fill_value: Any = 128,
    interp_type: DALIInterpType | None = None,
    max_translate_abs: Any = None,
    max_translate_rel: Any = None,
    seed: int | None = None,
    excluded: Any = None,
) -> Any:
    """`fn.trivial_augment` with DALI's defaults: grey fill, and linear interpolation.

    Args:
        shape: Giving one makes translations shares of each picture's own sides.
        max_translate_abs: The largest translation without `shape`: 32 pixels, or (height, width).
        max_translate_rel: The largest translation with `shape`: 1, or (height, width).
    """
    limits = max_translate_abs, max_translate_rel
    suite = dali_suite(TrivialAugment.default_suite, shape, *limits, defaults=(32, 1.0))
    factors = dict.fromkeys(ENHANCEMENTS, Span(0.01, 0.99, signed=True, centre=1))
    policy = TrivialAugment(
        num_magnitude_bins=num_magnitude_bins,
        fill_value=fill_value,
        interp_type=DALIInterpType.INTERP_LINEAR if interp_type is None else interp_type,
        seed=seed,
        excluded=excluded,
        _suite=suite.changed(**factors),
    )
    return call(policy, data)
