"""DALI's `auto_aug.rand_augment`."""

from typing import Any, cast

from dalliance._typing import Data, OneOrSeveral, PerSample
from dalliance.augment.recipes.policies import ENHANCEMENTS, RandAugment, Span, Suite
from dalliance.auto_aug._custom import apply_rand_augment, listed
from dalliance.auto_aug._suites import dali_suite
from dalliance.pipeline.execution.direct import call
from dalliance.pipeline.operators.enums import DALIInterpType

__all__ = [
    "apply_rand_augment", "get_rand_augment_non_monotonic_suite", "get_rand_augment_suite",
    "rand_augment",
]  # fmt: skip


def _suite(shape: PerSample | None, pixels: Any, share: Any, monotonic: bool) -> Suite:
    suite = dali_suite(RandAugment.default_suite, shape, pixels, share, defaults=(100, 100 / 224))
    if monotonic:
        return suite
    factors = dict.fromkeys(ENHANCEMENTS, Span(0.1, 1.9))
    return suite.changed(posterize=Span(0, 4), solarize=Span(0, 256), **factors)


def get_rand_augment_suite(
    use_shape: bool = False,
    max_translate_abs: OneOrSeveral[float] | None = None,
    max_translate_rel: OneOrSeveral[float] | None = None,
) -> list[Any]:
    """Return RandAugment's augmentations, for `apply_rand_augment`."""
    return listed(_suite(use_shape or None, max_translate_abs, max_translate_rel, True))


def get_rand_augment_non_monotonic_suite(
    use_shape: bool = False,
    max_translate_abs: OneOrSeveral[float] | None = None,
    max_translate_rel: OneOrSeveral[float] | None = None,
) -> list[Any]:
    """Return the augmentations of `monotonic_mag=False`, for `apply_rand_augment`."""
    return listed(_suite(use_shape or None, max_translate_abs, max_translate_rel, False))


def rand_augment(
    data: Data,
    n: int,
    m: PerSample,
    num_magnitude_bins: int = 31,
    shape: PerSample | None = None,
    fill_value: PerSample | None = 128,
    interp_type: DALIInterpType | None = None,
    max_translate_abs: OneOrSeveral[float] | None = None,
    max_translate_rel: OneOrSeveral[float] | None = None,
    seed: int | None = None,
    monotonic_mag: bool = True,
    excluded: OneOrSeveral[str] | None = None,
) -> Data:
    """`fn.rand_augment` with DALI's defaults: grey fill, and linear interpolation.

    Args:
        shape: Giving one makes translations shares of each picture's own sides.
        max_translate_abs: The largest translation without `shape`: 100 pixels, or (height, width).
        max_translate_rel: The largest translation with `shape`: 100/224, or (height, width).
        monotonic_mag: False takes AutoAugment's ranges, where factors run from 0.1 to 1.9, and
            posterize and solarize weaken as `m` grows.
    """
    suite = _suite(shape, max_translate_abs, max_translate_rel, monotonic_mag)
    policy = RandAugment(
        n=n,
        m=m,
        num_magnitude_bins=num_magnitude_bins,
        fill_value=fill_value,
        interp_type=DALIInterpType.INTERP_LINEAR if interp_type is None else interp_type,
        seed=seed,
        excluded=cast(Any, excluded),
        _suite=suite,
    )
    return cast(Data, call(policy, data))
