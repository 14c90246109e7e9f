"""Probing and decoding footage, and writing a film in its place."""
