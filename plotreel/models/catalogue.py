"""Every model that a server's settings name, and the form in which it runs."""

from plotreel.runtime import tasks
from plotreel.runtime.settings import settings

from .hub import chats, converted, fetch, is_gguf, is_url, is_voice

# By the name of the setting, and of the graph in graphs.py.
ENCODERS = (
    ("embedder", "sentences"),
    ("picture_model", "picture"),
    ("picture_model", "picture_words"),
    ("reranker", "pairs"),
    ("name_tagger", "tags"),
)
# These are not preloaded.
OCCASIONAL_ENCODERS = (
    ("multilingual_embedder", "sentences"),
    ("claim_checker", "pairs"),
    ("aligner", "letters"),
    ("subject_finder", "boxes"),
)
GENERATORS = (("summarizer", "int8"), ("transcriber", "int8"))


def pull(thesis: bool) -> None:
    """Fills the cache, so that a server needs no network and never writes to it."""
    from .voice import load_voice

    given = settings()
    forms = [*ENCODERS, *OCCASIONAL_ENCODERS, *GENERATORS]
    if thesis:
        forms.append(("summarizer", "float32"))
    for name, recipe in forms:
        tasks.report(f"Getting {getattr(given, name)}")
        converted(getattr(given, name), recipe)
    for name in (given.describer, given.scorer):
        tasks.report(f"Getting {name}")
        fetch(name)
    for name in (given.voice, given.writer, *given.models):
        if is_url(name) or is_gguf(name):
            continue
        tasks.report(f"Getting {name}")
        if is_voice(name):
            load_voice(name)
        elif (fetch(name) / "modules.json").exists():
            converted(name, "sentences")
        elif chats(fetch(name)):
            converted(name, "gguf")
