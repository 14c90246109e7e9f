"""Writes plots."""
