"""Asking a model that follows instructions, here on llama.cpp or on a server of the user's."""

from pathlib import Path

from plotreel.models.hub import converted, is_gguf, is_url
from plotreel.runtime.loading import load_once

from .question import Chat


@load_once
def chat_with(model: str) -> Chat:
    """`model` is a hub name, a folder, a GGUF file or a URL."""
    if is_url(model):
        from .remote import RemoteChat

        return RemoteChat(model)
    from .local import LocalChat

    return LocalChat(Path(model) if is_gguf(model) else converted(model, "gguf") / "model.gguf")
