"""`readers.tfrecord`: the features of the `Example` records in TFRecord files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dalliance.pipeline.operators.arguments import MAX_OUTPUTS
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.result_form import ResultForm
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.readers.records import RecordReader
from dalliance.pipeline.sources.readers.tf_example import parse_example
from dalliance.pipeline.sources.readers.tf_features import Feature
from dalliance.pipeline.sources.readers.tfrecord_file import (
    checked_contents,
    records_in_file,
    records_in_index,
)
from dalliance.pipeline.sources.storage.files import for_each


class TFRecordReader(RecordReader, kind="readers.tfrecord"):
    """Read TensorFlow's `Example` records. The result is a dict with a node for each feature.

    Records are shuffled and sharded one by one over all files, so these must not be compressed.
    Checksums are verified, and a cut or damaged record counts as a bad file.

    Args:
        path: A TFRecord file, or a list of them.
        features: A dict from names to a `tfrecord.FixedLenFeature` or `tfrecord.VarLenFeature`.
        index_path: For each file, an index from DALI's tfrecord2idx. Without them, the records'
            headers are read when the graph is built.
        random_shuffle: Take the records in a new order in each epoch.
        shard_id, num_shards: Take one of `num_shards` parts of each epoch, counted from 0.
    """

    features: Any
    index_path: Any = None

    result_form = ResultForm("dict")

    def validate(self) -> None:
        super().validate()
        if not isinstance(self.features, Mapping) or not all(
            isinstance(name, str) and isinstance(feature, Feature)
            for name, feature in self.features.items()
        ):
            raise TypeError(
                "features must be a dict from names to the FixedLenFeature or VarLenFeature of "
                "dalliance.tfrecord"
            )
        if not 0 < len(self.features) <= MAX_OUTPUTS:
            raise ValueError(f"give 1 to {MAX_OUTPUTS:,} features, not {len(self.features):,}")
        self.features = dict(self.features)
        paths = self.listed_paths("path")
        indexes = self.listed_paths("index_path")
        if indexes and len(indexes) != len(paths):
            raise ValueError(f"path has {len(paths)} files, but index_path has {len(indexes)}")
        spans = (
            for_each(records_in_index, indexes, paths)
            if indexes
            else for_each(records_in_file, paths)
        )
        self.list_records(paths, list(spans))

    @property
    def output_count(self) -> int:
        return len(self.features)

    def connect(self, identity: Identity, *inputs: DataNode) -> dict[str, DataNode]:
        nodes = super().connect(identity, *inputs)
        return dict(zip(self.features, nodes if self.output_count > 1 else [nodes], strict=True))

    def run(self, ctx: Context) -> list[Sample]:
        file, offset, size = self.locate(ctx)
        record = self.read(ctx, file, offset, size)
        return parse_example(ctx, checked_contents(ctx, record, offset), offset, self.features)
