"""Fitting the ready model `video`."""
