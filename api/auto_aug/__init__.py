"""RandAugment and TrivialAugment under DALI's import paths, with its arguments and ranges."""

from dalliance.auto_aug import rand_augment, trivial_augment

__all__ = ["rand_augment", "trivial_augment"]
