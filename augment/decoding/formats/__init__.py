"""The readers of picture formats. Each turns one file's bytes into a `Raster`."""
