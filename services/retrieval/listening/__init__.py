"""Speech to the word: when each is said, and where a quote is."""
