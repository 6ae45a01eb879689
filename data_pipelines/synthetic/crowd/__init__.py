"""Synthetic crowds in everyday clothes, under varied cameras. The ready model learns from them."""
