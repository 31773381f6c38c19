"""From shards to a finished model."""
