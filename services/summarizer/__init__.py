"""Merges plot sentences with what is said in their clips."""
