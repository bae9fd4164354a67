"""Finds the labels, masks and keypoints that belong to torchvision's boxes in a user's sample.

They are known by their names, and never by their lengths, so all samples get the same roles.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from dalliance.pipeline.operators.roles import LABELS, Boxes, Instances, Keypoints, Labels, Mask
from dalliance.pipeline.sources.structure import Path

Form: TypeAlias = tuple[int, str, Any]
"""A value's number of axes, its layout and its role."""

_LABEL_NAMES = frozenset(["label", "labels", "classes", "scores", "area", "areas", "iscrowd"])


def with_companions(paths: Sequence[Path], forms: Sequence[Form]) -> list[Form]:
    """Give roles to the values that share a dict or a tuple with one set of boxes."""
    result = list(forms)
    for at, (ndim, layout, role) in enumerate(forms):
        if not isinstance(role, Boxes) or not paths[at]:
            continue
        near = [i for i, path in enumerate(paths) if path[:-1] == paths[at][:-1] and i != at]
        if any(isinstance(forms[i][2], Boxes) for i in near):
            continue
        for i in near:
            result[i] = _beside_boxes(paths[i][-1], forms[i], is_next=i == at + 1)
        roles = [result[i][2] for i in near]
        labels = sum(isinstance(each, Labels) for each in roles)
        role = replace(
            role,
            labelled=labels > 0,
            further_labels=max(labels - 1, 0),
            masked=any(isinstance(each, Instances) for each in roles),
            has_keypoints=any(isinstance(each, Keypoints) and each.per_box for each in roles),
        )
        result[at] = ndim, layout, role
    return result


def _beside_boxes(key: Hashable, form: Form, *, is_next: bool) -> Form:
    ndim, layout, role = form
    name = key.lower() if isinstance(key, str) else None
    may_be_stack = ndim in (1, 3) and layout != "HWC"  # `[]` has one axis
    if may_be_stack and (isinstance(role, Mask) if name is None else name.endswith("masks")):
        return ndim, "CHW" * (ndim == 3), Instances()
    if role is not None:
        return form
    if may_be_stack and name == "keypoints":
        return ndim, "", Keypoints(relative=False, per_box=True)
    is_labels = ndim == 1 and is_next if name is None else name in _LABEL_NAMES
    return (ndim, layout, LABELS) if is_labels and ndim and not layout else form
