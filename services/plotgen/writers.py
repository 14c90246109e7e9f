"""Finding the language model that a brief asks for."""

import json
from typing import NamedTuple

from plotreel.models import trained
from plotreel.models.hub import fetch
from plotreel.rpc import access
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.v1.common_pb2 import PRESET_THESIS
from plotreel.v1.plotgen_pb2 import Brief

THESIS_MODEL = "openai-community/gpt2-medium"


class Writer(NamedTuple):
    # A hub name or a folder.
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
    folder = fetch(model)
    tuned = trained.is_trained(folder)
    configs = folder.glob("tokenizer_config.json")
    chats = (folder / "chat_template.jinja").exists() or any(
        json.loads(c.read_bytes()).get("chat_template") for c in configs
    )
    return Writer(model, tuned, chats and not tuned)
