"""The one scale on which clips are scored."""

# A clip that scores less probably does not show or say what its sentence does.
WEAK_BELOW = 0.5
