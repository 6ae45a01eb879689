"""The HTTP service that gives names. It needs the `api` extra, and not TensorFlow."""
