"""Fitting the ready model `depth`."""
