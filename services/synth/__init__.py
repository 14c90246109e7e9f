"""Draws the shots that a library lacks, with the story-to-video GAN."""
