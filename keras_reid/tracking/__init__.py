"""From a scene's frames to each person's track, in one streaming pass."""
