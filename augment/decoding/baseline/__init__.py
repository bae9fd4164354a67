"""A JPEG decoder that follows many bit streams at once, and gives libjpeg-turbo's pixels."""
