"""Looking inside a pipeline: explain, replay, preview and statistics."""
