"""Image networks, each with its pretrained weights and the preprocessing that they expect."""
