"""Telling a writer what a library holds: footage for a story, and facts on a subject."""
