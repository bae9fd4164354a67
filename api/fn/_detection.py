"""Operators for detection, segmentation and restoration."""

from dalliance.augment.detection.box_filter import ConvertBoxes, FilterBoxes
from dalliance.augment.detection.color_masks import ColorsToLabels
from dalliance.augment.detection.copy_paste import CopyPaste
from dalliance.augment.detection.mask_bounds import BoxesFromMasks
from dalliance.augment.detection.mosaic import Mosaic
from dalliance.augment.geometry.box_encoder import BoxEncoder
from dalliance.augment.geometry.box_rotation import BoxRotate
from dalliance.augment.geometry.letterbox import Letterbox
from dalliance.augment.geometry.quarter_turns import Rot90
from dalliance.augment.geometry.random_crop import PairedRandomCrop, RandomCrop
from dalliance.augment.geometry.window_generators import RandomCropGenerator, RoiRandomCrop
from dalliance.pipeline.function import as_function

__all__ = [
    "bbox_rotate",
    "box_encoder",
    "boxes_from_masks",
    "colors_to_labels",
    "convert_boxes",
    "copy_paste",
    "filter_boxes",
    "letterbox",
    "mosaic",
    "paired_random_crop",
    "random_crop",
    "random_crop_generator",
    "roi_random_crop",
    "rot90",
]

bbox_rotate = as_function(BoxRotate)
box_encoder = as_function(BoxEncoder)
boxes_from_masks = as_function(BoxesFromMasks)
colors_to_labels = as_function(ColorsToLabels)
convert_boxes = as_function(ConvertBoxes)
copy_paste = as_function(CopyPaste)
filter_boxes = as_function(FilterBoxes)
letterbox = as_function(Letterbox)
mosaic = as_function(Mosaic)
paired_random_crop = as_function(PairedRandomCrop)
random_crop = as_function(RandomCrop)
random_crop_generator = as_function(RandomCropGenerator)
roi_random_crop = as_function(RoiRandomCrop)
rot90 = as_function(Rot90)
