"""Operators, graphs, and their execution over epochs."""

# DALI scripts import these from here.
from dalliance.pipeline.definition import do_not_convert, pipeline_def
from dalliance.pipeline.operators.node import DataNode
from dalliance.pipeline.pipeline import Pipeline

__all__ = ["DataNode", "Pipeline", "do_not_convert", "pipeline_def"]
