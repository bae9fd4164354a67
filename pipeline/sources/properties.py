"""`get_property`: a sample's source or layout, as bytes."""

import copy
import os
from array import array
from typing import Any, Literal

import numpy as np

from dalliance.kernels.batch import Array
from dalliance.kernels.cached import cached_property
from dalliance.pipeline.operators.context import Context
from dalliance.pipeline.operators.node import DataNode, Identity
from dalliance.pipeline.operators.operator import Operator
from dalliance.pipeline.operators.roles import Rule, Rules
from dalliance.pipeline.operators.sample import Sample
from dalliance.pipeline.sources.base import Reader


class GetProperty(Operator, kind="get_property"):
    """Give a property of each sample as a vector of UTF-8 bytes. No element is read.

    Args:
        key: "layout", or "source_info" for the file or record that the sample comes from, through
            each operator's first input. That is empty if it comes from no reader. The names of all
            the reader's items are listed when the first sample is computed.
    """

    key: Literal["source_info", "layout"]

    role_rules = Rules(Rule.DROPPED)
    host_only = True

    @property
    def reads_inputs(self) -> bool:
        return False

    def validate(self) -> None:
        self._reader: Reader | None = None

    def connect(self, identity: Identity, *inputs: DataNode) -> Any:
        step, own = inputs[0].step, copy.copy(self)  # each of a list of inputs has its own reader
        while self.key == "source_info" and step.inputs:
            if step.operator.mixes_samples:
                raise ValueError(
                    f"{step.identity.written.kind} mixes samples, so ask for source_info before it"
                )
            step = step.inputs[0].step
        own._reader = step.operator if isinstance(step.operator, Reader) else None
        return Operator.connect(own, identity, *inputs)

    @cached_property
    def _sources(self) -> tuple[Array, Array]:
        """The names of all the reader's items in one block, and the bounds of each."""
        assert self._reader is not None
        text, bounds = bytearray(), array("q", [0])
        for index in range(self._reader.size):
            text += os.fsencode(self._reader.describe(index))
            bounds.append(len(text))
        return np.frombuffer(text, np.uint8), np.frombuffer(bounds, np.int64)

    def run(self, ctx: Context, x: Sample) -> Sample:
        if self.key == "layout" or self._reader is None:
            layout = x.layout if self.key == "layout" else ""
            return ctx.constant(np.frombuffer(layout.encode(), np.uint8))
        text, bounds = self._sources
        start, end = ctx.values(ctx.row(bounds, ctx.index).view(0, (2,)))
        return ctx.row(text, start).view(0, (end - start,))
