"""Films in progress, and the changes that the studio asks for."""
