"""Decoding pictures, videos and array files, each with the library that knows them."""
