"""The features that `fn.readers.tfrecord` reads, named as in DALI."""

from dalliance.pipeline.sources.readers.tf_features import Feature, FixedLenFeature, VarLenFeature
from dalliance.pipeline.sources.readers.tf_features import FeatureType as _FeatureType

__all__ = ["Feature", "FixedLenFeature", "VarLenFeature", "float32", "int64", "string"]

int64, string, float32 = _FeatureType
