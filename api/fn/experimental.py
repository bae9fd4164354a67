"""The operators that DALI keeps, or once kept, under `fn.experimental`. Here they are stable."""

from dalliance.augment.filtering import morphology as _morphology
from dalliance.augment.geometry import perspective as _perspective
from dalliance.fn import decoders as decoders
from dalliance.fn._color import equalize as equalize
from dalliance.fn._filtering import debayer as debayer
from dalliance.fn._filtering import filter as filter
from dalliance.fn._filtering import median_blur as median_blur
from dalliance.fn._headers import peek_image_shape as peek_image_shape
from dalliance.fn._resampling import resize as resize
from dalliance.fn._volumes import tensor_resize as tensor_resize
from dalliance.fn._warping import remap as remap
from dalliance.pipeline.function import as_function

__all__ = ["dilate", "erode", "warp_perspective"]

dilate = as_function(_morphology.Dilate)
erode = as_function(_morphology.Erode)
warp_perspective = as_function(_perspective.WarpPerspective)
