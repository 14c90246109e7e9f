"""The Soundtrack: what is heard, placed in time. It knows nothing of pictures."""
