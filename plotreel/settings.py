"""Settings of a process, from PLOTREEL_* environment variables."""

import os
from functools import cache
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import Field, NonNegativeFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from .errors import BadInput


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PLOTREEL_", env_ignore_empty=True)

    home: Path = platformdirs.user_data_path("plotreel")
    cache: Path = platformdirs.user_cache_path("plotreel")
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: PositiveInt = Field(default_factory=_cores)
    language: str = "en"
    render_cache_gb: NonNegativeFloat = 2.0

    server: str = ""
    plotgen_server: str = ""
    retrieval_server: str = ""
    summarizer_server: str = ""
    render_server: str = ""
    qdrant_url: str = ""
    qdrant_api_key: SecretStr | None = None

    writer: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    summarizer: str = "facebook/bart-large-cnn"
    # A library keeps the models that it was made with: these two choose them for a new one.
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    picture_model: str = "google/siglip-base-patch16-224"
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    name_tagger: str = "dslim/bert-base-NER"
    describer: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    judge: str = "facebook/bart-large-mnli"
    transcriber: str = "openai/whisper-base"
    voice: str = "en_US-ljspeech-medium"

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()


@cache
def settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(f"PLOTREEL_{str(first['loc'][0]).upper()} is wrong: {first['msg']}.", "SETTING") from None
