"""The random recipes of image classification: erasing, mixing, and augmentation policies."""
