"""Operators that warp, pad, paste and erase, and those on masks, boxes and keypoints."""

from dalliance.augment.geometry.bbox_crop import RandomBoxCrop
from dalliance.augment.geometry.box_operators import BoxFlip, BoxPaste
from dalliance.augment.geometry.canvas import Pad, Paste
from dalliance.augment.geometry.coordinates import CoordFlip, CoordTransform
from dalliance.augment.geometry.displacement import Jitter, Sphere, Water
from dalliance.augment.geometry.distortion import Elastic, GridDistortion, Remap
from dalliance.augment.geometry.erase import Erase
from dalliance.augment.geometry.grid_mask import GridMask
from dalliance.augment.geometry.marking import AsBoxes, AsImage, AsKeypoints, AsMask
from dalliance.augment.geometry.multi_paste import MultiPaste
from dalliance.augment.geometry.perspective import Perspective
from dalliance.augment.geometry.warp import Rotate, WarpAffine
from dalliance.pipeline.function import as_function

__all__ = [
    "as_boxes",
    "as_image",
    "as_keypoints",
    "as_mask",
    "bb_flip",
    "bbox_paste",
    "coord_flip",
    "coord_transform",
    "elastic",
    "erase",
    "grid_distortion",
    "grid_mask",
    "jitter",
    "multi_paste",
    "pad",
    "paste",
    "perspective",
    "random_bbox_crop",
    "remap",
    "rotate",
    "sphere",
    "warp_affine",
    "water",
]

as_boxes = as_function(AsBoxes)
as_image = as_function(AsImage)
as_keypoints = as_function(AsKeypoints)
as_mask = as_function(AsMask)
bb_flip = as_function(BoxFlip)
bbox_paste = as_function(BoxPaste)
coord_flip = as_function(CoordFlip)
coord_transform = as_function(CoordTransform)
elastic = as_function(Elastic)
erase = as_function(Erase)
grid_distortion = as_function(GridDistortion)
grid_mask = as_function(GridMask)
jitter = as_function(Jitter)
multi_paste = as_function(MultiPaste)
pad = as_function(Pad)
paste = as_function(Paste)
perspective = as_function(Perspective)
random_bbox_crop = as_function(RandomBoxCrop)
remap = as_function(Remap)
rotate = as_function(Rotate)
sphere = as_function(Sphere)
warp_affine = as_function(WarpAffine)
water = as_function(Water)
