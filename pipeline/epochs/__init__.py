"""Which samples come next: order, shards, checkpoints and bad files."""
