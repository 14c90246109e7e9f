"""Settings of a process, from PLOTREEL_* environment variables."""

import os
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from plotreel.errors import BadInput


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

    # Default: the home.
    storage: str = ""
    trained: Path | None = None
    s3_endpoint: str = ""
    s3_region: str = ""
    s3_access_key: SecretStr | None = None
    s3_secret_key: SecretStr | None = None
    s3_cloud_credentials: bool = False
    database_url: SecretStr | None = None

    tokens: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    roots: Annotated[list[str], NoDecode] = []
    models: Annotated[list[str], NoDecode] = []
    studio_hosts: Annotated[list[str], NoDecode] = []
    token: SecretStr | None = None
    tls_ca: Path | None = None
    tls_name: str = ""

    max_calls: PositiveInt = 16
    max_jobs: PositiveInt = 32
    max_upload_gb: PositiveFloat = 100
    job_days: PositiveFloat = 30
    retry_seconds: NonNegativeFloat = 30
    drain_seconds: NonNegativeFloat = 300
    render_spread: NonNegativeInt = 0

    server: str = ""
    orchestrator_server: str = ""
    plotgen_server: str = ""
    retrieval_server: str = ""
    summarizer_server: str = ""
    render_server: str = ""
    synth_server: str = ""
    qdrant_url: str = ""
    qdrant_api_key: SecretStr | None = None

    writer: str = "HuggingFaceTB/SmolLM3-3B"
    writer_key: SecretStr | None = None
    scorer: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    summarizer: str = "facebook/bart-large-cnn"
    # A library keeps the models that it was made with: these two choose them for a new one.
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    picture_model: str = "google/siglip2-base-patch16-224"
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    multilingual_embedder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    claim_checker: str = "cross-encoder/nli-MiniLM2-L6-H768"
    name_tagger: str = "dslim/bert-base-NER"
    describer: str = "HuggingFaceTB/SmolVLM-500M-Instruct"
    judge: str = "facebook/bart-large-mnli"
    transcriber: str = "openai/whisper-base"
    aligner: str = "facebook/wav2vec2-base-960h"
    subject_finder: str = "google/owlvit-base-patch32"
    voice: str = "en_US-ljspeech-medium"

    def offered_models(self) -> list[str]:
        return [self.writer, self.scorer, self.embedder, self.voice, *self.models]

    @field_validator("roots", "models", "studio_hosts", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value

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
