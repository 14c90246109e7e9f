"""A command's client, and the forms in which it prints."""

import json
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from google.protobuf.message import Message

    from ..client import Client


def session() -> AbstractContextManager[Client]:
    from .progress import connected

    return connected()


def print_json(value: Message | dict[str, Any]) -> None:
    from ..timeline import as_dict

    click.echo(json.dumps(value if isinstance(value, dict) else as_dict(value), ensure_ascii=False))


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
