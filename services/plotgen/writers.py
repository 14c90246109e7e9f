"""Finding the language model that a brief asks for."""

from typing import NamedTuple

from plotreel.errors import BadInput
from plotreel.models import trained
from plotreel.models.hub import chats, fetch, is_gguf, is_url
from plotreel.rpc import access
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.v1.common_pb2 import PRESET_THESIS
from plotreel.v1.plotgen_pb2 import Brief

THESIS_MODEL = "openai-community/gpt2-medium"


class Writer(NamedTuple):
    # A hub name, a folder, a GGUF file or a URL.
    model: str
    # Fine-tuned on plots.
    trained: bool
    # Follows instructions.
    chats: bool


def model_named(name: str) -> str:
    return str(trained.named("writers", name) or access.model(name))


def find_writer(brief: Brief) -> Writer:
    name = brief.writer or settings().writer
    if not brief.writer and brief.preset == PRESET_THESIS:
        own = trained.latest("writers")
        name = own or THESIS_MODEL
        tasks.notify(
            f"Writing with the fine-tuned model {name}."
            if own
            else "GPT-2 medium is primed to write a plot, since `plotreel train plot` has made no model yet."
        )
    model = model_named(name)
    if is_url(model) or is_gguf(model):
        if brief.HasField("steering"):
            raise BadInput("Steering needs a model's own weights. Give --writer a hub name or a folder.", "WRITER")
        return Writer(model, trained=False, chats=True)
    folder = fetch(model)
    tuned = trained.is_trained(folder)
    return Writer(model, tuned, chats(folder) and not tuned)
