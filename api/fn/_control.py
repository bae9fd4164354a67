"""Operators that choose between subgraphs."""

from dalliance.augment.choices import OneOf, RandomApply
from dalliance.pipeline.function import as_function

__all__ = ["one_of", "random_apply"]

one_of = as_function(OneOf)
random_apply = as_function(RandomApply)
