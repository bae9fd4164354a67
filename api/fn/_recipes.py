"""The random recipes of image classification."""

from dalliance.augment.color.jitter import ColorJitter
from dalliance.augment.recipes.aug_mix import AugMix
from dalliance.augment.recipes.auto_augment import AutoAugment
from dalliance.augment.recipes.erasing import RandomErasing
from dalliance.augment.recipes.mixing import Cutmix, Mixup
from dalliance.augment.recipes.mixup_cutmix import MixupCutmix
from dalliance.augment.recipes.policies import RandAugment, TrivialAugment
from dalliance.pipeline.function import as_function

__all__ = ["color_jitter", "cutmix", "mixup", "rand_augment", "random_erasing", "trivial_augment"]
__all__ += ["aug_mix", "auto_augment", "mixup_cutmix"]

aug_mix = as_function(AugMix)
auto_augment = as_function(AutoAugment)
color_jitter = as_function(ColorJitter)
cutmix = as_function(Cutmix)
mixup = as_function(Mixup)
mixup_cutmix = as_function(MixupCutmix)
rand_augment = as_function(RandAugment)
random_erasing = as_function(RandomErasing)
trivial_augment = as_function(TrivialAugment)
