"""The Timeline: a whole film, exact to the frame. It knows nothing of how it was reached."""
