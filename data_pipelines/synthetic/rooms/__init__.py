"""Cluttered rooms with people in them, as faulty depth cameras see them."""
