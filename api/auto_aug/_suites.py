"""How DALI's suites of operations differ from torchvision's."""

from dataclasses import replace
from typing import Any

import numpy as np

from dalliance.augment.recipes.policies import Span, Suite


def dali_suite(
    base: Suite, shape: Any, pixels: Any, share: Any, defaults: tuple[float, float]
) -> Suite:
    """With a `shape`, translations are shares of the picture's sides, and otherwise pixels."""
    relative = shape is not None
    if (pixels if relative else share) is not None:
        raise ValueError("give max_translate_rel with shape, or max_translate_abs without it")
    given = share if relative else pixels
    limits = np.array(defaults[relative] if given is None else given, np.float64)
    if limits.shape not in ((), (2,)) or not np.isfinite(limits).all():
        raise ValueError(
            f"the largest translation must be a number or (height, width), not {given}"
        )
    down, across = (Span(0, limit, signed=True) for limit in np.broadcast_to(limits, 2))
    suite = base.changed(translate_x=across, translate_y=down, solarize=Span(256, 0))
    return replace(suite, relative=relative, as_dali=True)
