"""AutoAugment, RandAugment and TrivialAugment under DALI's import paths, with its arguments."""

from dalliance.auto_aug import augmentations, auto_augment, core, rand_augment, trivial_augment

__all__ = ["augmentations", "auto_augment", "core", "rand_augment", "trivial_augment"]
