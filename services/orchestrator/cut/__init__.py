"""The Cut: the one place where shots are chosen. It knows nothing of codecs."""
