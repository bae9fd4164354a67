"""A pipeline as versioned JSON: its settings, and the calls that wrote its graph."""
