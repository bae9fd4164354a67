"""Where DALI scripts that were written for its first conditionals import `pipeline_def` from."""

from dalliance.pipeline.definition import pipeline_def

__all__ = ["pipeline_def"]
