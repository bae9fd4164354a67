"""Where DALI scripts import `DataNode` from."""

from dalliance.pipeline.operators.node import DataNode

__all__ = ["DataNode"]
