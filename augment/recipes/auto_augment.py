"""AutoAugment (Cubuk et al., 2019): each picture takes one sub-policy of a fixed policy."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from dalliance.augment.draws import uniform_draws
from dalliance.augment.recipes import found_policies
from dalliance.augment.recipes import operations as ops
from dalliance.augment.recipes.policies import FILTER_ARGS, Choice, Policy, RandAugment
from dalliance.kernels.plan import numbers as n
from dalliance.pipeline.operators.arguments import arg
from dalliance.pipeline.operators.context import Context

_NAMED = {
    "imagenet": found_policies.IMAGENET,
    "cifar10": found_policies.CIFAR10,
    "svhn": found_policies.SVHN,
}
_WITHOUT_MAGNITUDE = ("identity", "auto_contrast", "equalize", "invert")
_MOST_STEPS = 64


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _within(value: Any, most: int) -> bool:
    return isinstance(value, numbers.Real) and 0 <= float(value) <= most


class AutoAugment(Policy, kind="auto_augment"):
    __doc__ = f"""Apply one sub-policy of an AutoAugment policy to each uint8 picture.

    The policies, their ranges and the defaults are those of torchvision's `AutoAugment`. Given
    `[image, mask, boxes, labels]`, it moves them together.

    Args:
        policy: "imagenet", "cifar10" or "svhn", or a list of equally likely sub-policies. Each of
            these is a list of up to 64 steps, such as `("rotate", 0.6, 9)`: an operation, the
            probability that it is applied, and its magnitude, or None if it takes none. The
            operations are those of `rand_augment`, invert and solarize_add.
        num_magnitude_bins: The number of steps on the scale of magnitudes, which starts at 0.
{FILTER_ARGS}\
        excluded: Operations whose steps are skipped.
    """

    policy: Any = "imagenet"
    num_magnitude_bins: int = arg(10, min=2)

    positional = ("policy",)
    default_suite = RandAugment.default_suite
    operations = ops.ALL_NAMES
    skips_rounds = True

    def validate(self) -> None:
        super().validate()
        policy = _NAMED.get(self.policy) if isinstance(self.policy, str) else self.policy
        if not _is_list(policy) or not policy or not all(map(_is_list, policy)):
            raise ValueError(
                f"policy must be one of {', '.join(map(repr, _NAMED))}, or a list of lists of "
                f"steps, not {self.policy!r}"
            )
        if (longest := max(map(len, policy))) > _MOST_STEPS:
            raise ValueError(f"a sub-policy may have {_MOST_STEPS} steps, not {longest}")
        self._steps = np.zeros((len(policy), max(longest, 1), 3))
        """Each step's operation, probability and magnitude. Padding has the probability 0."""
        for row, sub_policy in zip(self._steps, policy, strict=True):
            for place, step in enumerate(sub_policy):
                row[place] = self._encoded(step)

    def _encoded(self, step: Any) -> tuple[int, float, float]:
        if not _is_list(step) or len(step) != 3:
            raise ValueError(
                f"a step of the policy must be (operation, probability, magnitude), not {step!r}"
            )
        name, probability, magnitude = step
        if not isinstance(name, str) or name not in self.operations:
            names = ", ".join(self.operations)
            raise ValueError(f"the policy names {name!r}, but the operations are {names}")
        if not _within(probability, 1):
            raise ValueError(f"the probability of the step {step!r} must be from 0 to 1")
        magnitude = 0 if name in _WITHOUT_MAGNITUDE else magnitude
        if not _within(magnitude, self.num_magnitude_bins - 1):
            raise ValueError(
                f"the magnitude of the step {step!r} must be from 0 to num_magnitude_bins - 1, "
                f"which is {self.num_magnitude_bins - 1}"
            )
        skipped = name in (self.excluded or ())
        return ops.ALL_NAMES.index(name), 0 if skipped else probability, magnitude

    def draw(self, ctx: Context) -> list[Choice]:
        count, length, _ = self._steps.shape
        pick, *draws = uniform_draws(ctx, 1 + 2 * length)
        sub_policy = n.to_int(pick * count)
        ctx.report("sub_policy", sub_policy)
        steps = ctx.values(ctx.row(self._steps, sub_policy))
        return [
            Choice(n.where(coin < probability, n.to_int(operation), ops.IDENTITY), sign, magnitude)
            for (operation, probability, magnitude), coin, sign in zip(
                steps, draws[::2], draws[1::2], strict=True
            )
        ]
