"""Running batches: the recorded plan, the workers and the schedule."""
