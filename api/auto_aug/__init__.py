"""AutoAugment, RandAugment and TrivialAugment under DALI's import paths, with its arguments."""

from dalliance.auto_aug import auto_augment, rand_augment, trivial_augment

__all__ = ["auto_augment", "rand_augment", "trivial_augment"]
