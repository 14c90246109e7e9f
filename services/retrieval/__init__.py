"""Keeps libraries of footage and finds clips in them."""
