"""Writing a story for some footage: a cast is drawn from it, and put in an outline, which is then told."""
