"""Finding what is where in a shot."""
