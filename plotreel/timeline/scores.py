"""The one scale on which clips are scored."""

# A clip that scores less probably does not show or say what its sentence does.
WEAK_BELOW = 0.5
# What a score is made of besides meaning. A search can leave each out.
SIGNALS = ("words", "neighbours", "description", "picture", "reranker")
