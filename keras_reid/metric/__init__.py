"""Metric learning: losses for gradient descent, and whitening in closed form."""
