"""From a folder to a library."""
