"""The Script: what a text means. It knows nothing of footage."""
