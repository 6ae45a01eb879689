"""What an export and its clients agree on. docs/serving.md describes each tensor."""

import numpy as np

EMBED = "serving_default"
"""From a batch of prepared clips to the model's outputs, with its `fingerprint`."""

IMAGES = "images"
"""As `EMBED`, from JPEG or PNG crops. Only colour models that need nothing else have it."""

DESCRIBE = "describe"
"""Gives the model's `card`, as JSON, and its `fingerprint`."""

DESCRIBE_INPUTS = {"batch": np.zeros(1, np.int32)}
"""The value is ignored. TF-Serving's batcher cannot run a signature that has no input."""
