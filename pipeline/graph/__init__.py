"""From operator calls to a checked, named and fused graph."""
