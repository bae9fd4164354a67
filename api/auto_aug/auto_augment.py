"""DALI's `auto_aug.auto_augment`."""

from typing import Any, NamedTuple, cast

from dalliance._typing import Data, OneOrSeveral, PerSample
from dalliance.augment.recipes import found_policies
from dalliance.augment.recipes.auto_augment import AutoAugment
from dalliance.augment.recipes.policies import ENHANCEMENTS, Span, Suite
from dalliance.auto_aug._custom import apply_policy
from dalliance.auto_aug._suites import dali_suite
from dalliance.auto_aug.core import Policy
from dalliance.pipeline.execution.direct import call
from dalliance.pipeline.operators.enums import DALIInterpType

__all__ = [
    "apply_auto_augment", "auto_augment", "auto_augment_image_net", "get_image_net_policy",
    "get_reduced_cifar10_policy", "get_reduced_image_net_policy", "get_svhn_policy",
]  # fmt: skip

_SUB_POLICIES = {
    "image_net": found_policies.IMAGENET_V0,
    "reduced_image_net": found_policies.IMAGENET,
    "svhn": found_policies.SVHN,
    "reduced_cifar10": found_policies.CIFAR10,
}


class _Policy(NamedTuple):
    name: str
    sub_policies: found_policies.SubPolicies
    suite: Suite
    num_magnitude_bins: int = 11


def _policy(name: str, use_shape: bool, pixels: Any, share: Any) -> _Policy:
    if not isinstance(name, str) or name not in _SUB_POLICIES:
        names = ", ".join(map(repr, _SUB_POLICIES))
        raise ValueError(f"policy_name must be one of {names}, not {name!r}")
    suite = dali_suite(AutoAugment.default_suite, use_shape or None, pixels, share, (250, 1.0))
    factors = dict.fromkeys(ENHANCEMENTS, Span(0.1, 1.9))
    suite = suite.changed(posterize=Span(0, 4), solarize=Span(0, 256), **factors)
    return _Policy(name, _SUB_POLICIES[name], suite)


def get_image_net_policy(
    use_shape: bool = False,
    max_translate_abs: OneOrSeveral[float] | None = None,
    max_translate_rel: OneOrSeveral[float] | None = None,
) -> _Policy:
    """Return the policy "image_net", for `apply_auto_augment`."""
    return _policy("image_net", use_shape, max_translate_abs, max_translate_rel)


def get_reduced_cifar10_policy(
    use_shape: bool = False,
    max_translate_abs: OneOrSeveral[float] | None = None,
    max_translate_rel: OneOrSeveral[float] | None = None,
) -> _Policy:
    """Return the policy "reduced_cifar10", for `apply_auto_augment`."""
    return _policy("reduced_cifar10", use_shape, max_translate_abs, max_translate_rel)


def get_svhn_policy(
    use_shape: bool = False,
    max_translate_abs: OneOrSeveral[float] | None = None,
    max_translate_rel: OneOrSeveral[float] | None = None,
) -> _Policy:
    """Return the policy "svhn", for `apply_auto_augment`."""
    return _policy("svhn", use_shape, max_translate_abs, max_translate_rel)


def get_reduced_image_net_policy() -> _Policy:
    """Return the policy "reduced_image_net", which has no translation."""
    return _policy("reduced_image_net", False, None, None)


def apply_auto_augment(
    policy: _Policy | Policy, data: Data, seed: int | None = None, **kwargs: Any
) -> Data:
    """Apply a `core.Policy`, or a policy that one of the `get_` functions gave.

    Args:
        kwargs: What the policy's augmentations take, such as `fill_value`, `interp_type`, `shape`.
    """
    if isinstance(policy, Policy):
        return cast(Data, apply_policy(policy, data, seed, **kwargs))
    return cast(Data, _apply_found(policy, data, seed, **kwargs))


def _apply_found(
    policy: _Policy,
    data: Any,
    seed: int | None,
    shape: PerSample | None = None,
    fill_value: PerSample | None = 128,
    interp_type: DALIInterpType | None = None,
) -> Any:
    """`shape` is ignored, since relative translations use each picture's own sides."""
    if not isinstance(policy, _Policy):
        raise TypeError("policy must come from get_image_net_policy or its like, or be a Policy")
    operator = AutoAugment(
        policy=policy.sub_policies,
        num_magnitude_bins=policy.num_magnitude_bins,
        fill_value=fill_value,
        interp_type=DALIInterpType.INTERP_LINEAR if interp_type is None else interp_type,
        seed=seed,
        _suite=policy.suite,
    )
    return call(operator, data)


def auto_augment(
    data: Data,
    policy_name: str = "image_net",
    shape: PerSample | None = None,
    fill_value: PerSample | None = 128,
    interp_type: DALIInterpType | None = None,
    max_translate_abs: OneOrSeveral[float] | None = None,
    max_translate_rel: OneOrSeveral[float] | None = None,
    seed: int | None = None,
) -> Data:
    """`fn.auto_augment` with DALI's policies, ranges and defaults: grey fill, linear interpolation.

    Args:
        policy_name: "image_net", "reduced_image_net", "svhn" or "reduced_cifar10".
        shape: Giving one makes translations shares of each picture's own sides.
        max_translate_abs: The largest translation without `shape`: 250 pixels, or (height, width).
        max_translate_rel: The largest translation with `shape`: 1, or (height, width).
    """
    policy = _policy(policy_name, shape is not None, max_translate_abs, max_translate_rel)
    return apply_auto_augment(policy, data, seed, fill_value=fill_value, interp_type=interp_type)


def auto_augment_image_net(
    data: Data,
    shape: PerSample | None = None,
    fill_value: PerSample | None = 128,
    interp_type: DALIInterpType | None = None,
    max_translate_abs: OneOrSeveral[float] | None = None,
    max_translate_rel: OneOrSeveral[float] | None = None,
    seed: int | None = None,
) -> Data:
    """`auto_augment` with the policy "image_net"."""
    limits = max_translate_abs, max_translate_rel
    return auto_augment(data, "image_net", shape, fill_value, interp_type, *limits, seed)
