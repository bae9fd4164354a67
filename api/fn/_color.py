"""Colour and filter operators."""

from dalliance.augment.color import curves, linear, spaces
from dalliance.augment.color.autocontrast import Autocontrast
from dalliance.augment.color.histogram import Equalize
from dalliance.augment.color.hsv import AdjustHsv
from dalliance.augment.color.sharpness import Sharpness
from dalliance.pipeline.function import as_function

__all__ = [
    "adjust_hsv", "autocontrast", "brightness", "brightness_contrast", "color_space_conversion",
    "color_twist", "contrast", "equalize", "gamma", "grayscale", "hsv", "hue", "invert",
    "posterize", "saturation", "sharpness", "solarize",
]  # fmt: skip

adjust_hsv = as_function(AdjustHsv)
autocontrast = as_function(Autocontrast)
brightness = as_function(linear.Brightness)
brightness_contrast = as_function(linear.BrightnessContrast)
color_space_conversion = as_function(spaces.ColorSpaceConversion)
color_twist = as_function(linear.ColorTwist)
contrast = as_function(linear.Contrast)
equalize = as_function(Equalize)
gamma = as_function(curves.Gamma)
grayscale = as_function(spaces.Grayscale)
hsv = as_function(linear.Hsv)
hue = as_function(linear.Hue)
invert = as_function(curves.Invert)
posterize = as_function(curves.Posterize)
saturation = as_function(linear.Saturation)
sharpness = as_function(Sharpness)
solarize = as_function(curves.Solarize)
