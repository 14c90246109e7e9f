"""Finding the language model that a brief asks for."""

import json
from pathlib import Path
from typing import NamedTuple

from plotreel import access, tasks
from plotreel.errors import Refused
from plotreel.models.hub import fetch
from plotreel.settings import settings
from plotreel.v1.common_pb2 import PRESET_THESIS
from plotreel.v1.plotgen_pb2 import Brief

THESIS_MODEL = "openai-community/gpt2-medium"
# Beside the weights of every model that `plotreel train plot` makes, and of its checkpoints.
RECORD = "plotreel.json"
FORMAT_VERSION = 1


class Writer(NamedTuple):
    # A hub name or a folder.
    model: str
    # Fine-tuned on plots.
    trained: bool
    # Follows instructions.
    chats: bool


def trained_folder() -> Path:
    return settings().trained_folder / "writers"


def model_named(name: str) -> str:
    trained = "/" not in name and (trained_folder() / name / RECORD).is_file()
    return str(trained_folder() / name) if trained else access.model(name)


def find_writer(brief: Brief) -> Writer:
    name = brief.writer or settings().writer
    if not brief.writer and brief.preset == PRESET_THESIS:
        records = sorted(trained_folder().glob(f"[!.]*/{RECORD}"), key=lambda record: record.stat().st_mtime)
        name = records[-1].parent.name if records else THESIS_MODEL
        tasks.notify(
            f"Writing with the fine-tuned model {name}."
            if records
            else "GPT-2 medium is primed to write a plot, since `plotreel train plot` has made no model yet."
        )
    folder = fetch(model := model_named(name))
    trained = (folder / RECORD).is_file()
    if trained and json.loads((folder / RECORD).read_text())["format_version"] > FORMAT_VERSION:
        raise Refused(f"A newer plotreel trained {name}. Upgrade to use it.", "FORMAT_VERSION")
    configs = folder.glob("tokenizer_config.json")
    chats = (folder / "chat_template.jinja").exists() or any(
        json.loads(c.read_bytes()).get("chat_template") for c in configs
    )
    return Writer(model, trained, chats and not trained)
