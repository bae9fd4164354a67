"""DALI's `auto_aug.rand_augment`."""

from typing import Any

from dalliance.augment.recipes.policies import ENHANCEMENTS, RandAugment, Span
from dalliance.auto_aug._suites import dali_suite
from dalliance.pipeline.execution.direct import call
from dalliance.pipeline.operators.enums import DALIInterpType


def rand_augment(
    data: Any,
    n: int,
    m: Any,
    num_magnitude_bins: int = 31,
    shape: Any = None,
    fill_value: Any = 128,
    interp_type: DALIInterpType | None = None,
    max_translate_abs: Any = None,
    max_translate_rel: Any = None,
    seed: int | None = None,
    monotonic_mag: bool = True,
    excluded: Any = None,
) -> Any:
    """`fn.rand_augment` with DALI's defaults: grey fill, and linear interpolation.

    Args:
        shape: Giving one makes translations shares of each picture's own sides.
        max_translate_abs: The largest translation without `shape`: 100 pixels, or (height, width).
        max_translate_rel: The largest translation with `shape`: 100/224, or (height, width).
        monotonic_mag: False takes AutoAugment's ranges, where factors run from 0.1 to 1.9, and
            posterize and solarize weaken as `m` grows.
    """
    limits = max_translate_abs, max_translate_rel
    suite = dali_suite(RandAugment.default_suite, shape, *limits, defaults=(100, 100 / 224))
    if not monotonic_mag:
        factors = dict.fromkeys(ENHANCEMENTS, Span(0.1, 1.9))
        suite = suite.changed(posterize=Span(0, 4), solarize=Span(0, 256), **factors)
    policy = RandAugment(
        n=n,
        m=m,
        num_magnitude_bins=num_magnitude_bins,
        fill_value=fill_value,
        interp_type=DALIInterpType.INTERP_LINEAR if interp_type is None else interp_type,
        seed=seed,
        excluded=excluded,
        _suite=suite,
    )
    return call(policy, data)
