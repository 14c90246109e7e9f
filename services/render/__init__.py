"""Turns timelines into films."""
