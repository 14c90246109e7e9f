"""From a sentence to ranked clips."""
