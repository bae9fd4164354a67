"""Where samples come from: readers, external sources and users' functions."""
