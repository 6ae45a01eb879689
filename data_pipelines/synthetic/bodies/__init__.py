"""Synthetic people with the shapes of a real population, as a depth camera sees them."""
