"""Having a plot written, and the convergence loop that brings its lines and the footage together."""
