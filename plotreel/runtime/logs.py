"""A server's log: a JSON object a line, with the job and caller that it is about, and no secret."""

import json
import logging
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr

from . import tasks
from .settings import settings

log = logging.getLogger("plotreel")


class _Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__()
        whole = [value.get_secret_value() for _, value in settings() if isinstance(value, SecretStr)]
        passwords = [urlsplit(secret).password or "" for secret in whole if "://" in secret]
        self.secrets = [json.dumps(secret)[1:-1] for secret in (*whole, *passwords, *map(unquote, passwords)) if secret]

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "message": super().format(record),
            "job": tasks.current().job,
            **getattr(record, "facts", {}),
        }
        line = json.dumps(entry)
        for secret in self.secrets:
            line = line.replace(secret, "***")
        return line


def start_logging(calls: bool) -> None:
    """With `calls`, every call and job gets a line. Otherwise only trouble does."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(handlers=[handler], force=True)
    # DBOS adds a plain handler of its own, unless it finds one.
    logging.getLogger("dbos").addHandler(handler)
    logging.captureWarnings(True)
    log.setLevel(logging.INFO if calls else logging.WARNING)
