"""The user's edits: applying them, and keeping them when a film is made again."""
