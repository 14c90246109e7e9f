"""Fetching, converting and running models."""
