"""Runs jobs, and plans films by calling the other services."""
