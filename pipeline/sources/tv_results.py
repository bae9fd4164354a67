"""Gives results the types of torchvision's `tv_tensors`, which its transforms go by.

It would move a plain picture and leave plain boxes where they are, without a word.
"""

import sys
from collections.abc import Sequence
from typing import Any

from dalliance.kernels.batch import Array
from dalliance.pipeline.operators.roles import Boxes, Keypoints, Mask
from dalliance.pipeline.sources.values import BOX_FORMATS

_FORMAT_NAMES = {ours: theirs for theirs, ours in BOX_FORMATS.items()}


def is_tv_tensor(value: Any) -> bool:
    """It never imports torchvision."""
    return isinstance(value, getattr(sys.modules.get("torchvision.tv_tensors"), "TVTensor", ()))


def as_tv_tensors(
    arrays: Sequence[Array], forms: Sequence[tuple[str, Any]], originals: Sequence[Any]
) -> list[Any]:
    """Each array has a layout and a role, and an original if it is an input that was passed on.

    Boxes and keypoints lie on the last picture before them, or else on the first one.
    """
    torch, tv_tensors = sys.modules["torch"], sys.modules["torchvision.tv_tensors"]
    sizes = [
        x.shape[layout.index("HW") :][:2] if "HW" in layout and original is None else None
        for x, (layout, _), original in zip(arrays, forms, originals, strict=True)
    ]
    canvas, results = next(filter(None, sizes), None), []
    for array, (layout, role), original, size in zip(arrays, forms, originals, sizes, strict=True):
        x, canvas = torch.from_numpy(array), size or canvas
        if original is not None:
            x = tv_tensors.wrap(x, like=original) if is_tv_tensor(original) else x
        elif isinstance(role, Mask) and not layout.endswith("C"):
            x = tv_tensors.Mask(x)
        elif role is None and layout in ("CHW", "FCHW"):
            x = tv_tensors.Image(x) if layout == "CHW" else tv_tensors.Video(x)
        elif canvas and isinstance(role, Boxes) and not role.relative:
            x = tv_tensors.BoundingBoxes(x, format=_FORMAT_NAMES[role.format], canvas_size=canvas)
        elif canvas and isinstance(role, Keypoints) and not role.relative and x.shape[-1] == 2:
            x = tv_tensors.KeyPoints(x, canvas_size=canvas)
        results.append(x)
    return results
