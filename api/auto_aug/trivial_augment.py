"""DALI's `auto_aug.trivial_augment`."""

from typing import Any, cast

from dalliance._typing import Data, OneOrSeveral, PerSample
from dalliance.augment.recipes.policies import ENHANCEMENTS, Span, Suite, TrivialAugment
from dalliance.auto_aug._custom import apply_trivial_augment, listed
from dalliance.auto_aug._suites import dali_suite
from dalliance.pipeline.execution.direct import call
from dalliance.pipeline.operators.enums import DALIInterpType

__all__ = ["apply_trivial_augment", "get_trivial_augment_wide_suite", "trivial_augment_wide"]


def _suite(shape: PerSample | None, pixels: Any, share: Any) -> Suite:
    suite = dali_suite(TrivialAugment.default_suite, shape, pixels, share, defaults=(32, 1.0))
    return suite.changed(**dict.fromkeys(ENHANCEMENTS, Span(0.01, 0.99, signed=True, centre=1)))


def get_trivial_augment_wide_suite(
    use_shape: bool = False,
    max_translate_abs: OneOrSeveral[float] | None = None,
    max_translate_rel: OneOrSeveral[float] | None = None,
) -> list[Any]:
    """Return TrivialAugment's augmentations, for `apply_trivial_augment`."""
    return listed(_suite(use_shape or None, max_translate_abs, max_translate_rel))


def trivial_augment_wide(
    data: Data,
    num_magnitude_bins: int = 31,
    shape: PerSample | None = None,
    fill_value: PerSample | None = 128,
    interp_type: DALIInterpType | None = None,
    max_translate_abs: OneOrSeveral[float] | None = None,
    max_translate_rel: OneOrSeveral[float] | None = None,
    seed: int | None = None,
    excluded: OneOrSeveral[str] | None = None,
) -> Data:
    """`fn.trivial_augment` with DALI's defaults: grey fill, and linear interpolation.

    Args:
        shape: Giving one makes translations shares of each picture's own sides.
        max_translate_abs: The largest translation without `shape`: 32 pixels, or (height, width).
        max_translate_rel: The largest translation with `shape`: 1, or (height, width).
    """
    policy = TrivialAugment(
        num_magnitude_bins=num_magnitude_bins,
        fill_value=fill_value,
        interp_type=DALIInterpType.INTERP_LINEAR if interp_type is None else interp_type,
        seed=seed,
        excluded=cast(Any, excluded),
        _suite=_suite(shape, max_translate_abs, max_translate_rel),
    )
    return cast(Data, call(policy, data))
