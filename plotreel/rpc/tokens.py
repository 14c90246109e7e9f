"""Named tokens, and what each may do. The file holds their hashes, and is read again when it changes."""

import hashlib
import json
import re
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from plotreel.errors import BadInput, Unauthenticated, require_format
from plotreel.runtime.settings import settings

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Caller:
    name: str
    # Library names, or "*" for all.
    read: list[str] = field(default_factory=list)
    write: list[str] = field(default_factory=list)
    # One of plotreel's own services, which passes on other callers' requests.
    service: bool = False
    # The user that the server runs as, who could reach its files anyway.
    owner: bool = False
    # Whose films, jobs and projects are theirs. A name can be used again, and an account cannot.
    account: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "account", self.account or self.name)

    def may(self, library: str, write: bool = False) -> bool:
        return bool({library, "*"} & {*self.write, *([] if write else self.read)})

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str, owner: bool) -> Caller:
        """Only the owner can vouch for the owner."""
        fields = json.loads(text)
        return cls(**fields | {"owner": owner and fields["owner"]})


OWNER = Caller("owner", write=["*"], service=True, owner=True)
# On a loopback port with no tokens.
ANYONE = Caller("anyone", write=["*"])


@dataclass
class Token:
    name: str
    read: list[str]
    write: list[str]
    service: bool
    # Oldest first. There are two while it is being rotated.
    hashes: list[str]
    # In format 1 it is the name.
    account: str = ""

    @classmethod
    def new(cls, name: str) -> Token:
        return cls(name, [], [], False, [], account=f"{name}.{secrets.token_hex(4)}")


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def load(file: Path) -> list[Token]:
    try:
        document = json.loads(file.read_bytes())
        require_format(document["format_version"], FORMAT_VERSION, file)
        return [Token(**token) for token in document["tokens"]]
    except ValueError, KeyError, TypeError:
        raise BadInput(f"{file} is not a file of tokens. Make one with `plotreel tokens add`.", "SETTING") from None


def save(file: Path, tokens: list[Token]) -> None:
    from plotreel.storage.files import write_text

    write_text(file, json.dumps({"format_version": FORMAT_VERSION, "tokens": list(map(asdict, tokens))}, indent=2))


def new_secret(token: Token) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", token.name) or token.name in (OWNER.name, ANYONE.name):
        raise BadInput(f"{token.name!r} cannot name a token. Use small letters, digits, - and _.")
    secret = f"plotreel_{secrets.token_urlsafe(32)}"
    token.hashes.append(_hash(secret))
    return secret


@lru_cache(1)
def _callers(file: Path, version: object) -> dict[str, Caller]:
    return {
        hashed: Caller(t.name, t.read, t.write, t.service, account=t.account) for t in load(file) for hashed in t.hashes
    }


def owner_key(address: str) -> str:
    """Lets a user's own commands in at their own loopback servers. One address's key opens no other."""
    file = settings().cache / "owner.key"
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"), suppress(FileExistsError):
        file.touch(0o600, exist_ok=False)
        file.write_text(secrets.token_hex(32))
    return _hash(file.read_text() + address.rpartition(":")[2])


def identify(secret: str, owner_keys: list[str]) -> Caller:
    """Whoever sent `secret` to a TCP port."""
    file = settings().tokens
    if not file:
        return OWNER if _hash(secret) in map(_hash, owner_keys) else ANYONE
    if caller := _callers(file, (file.stat().st_ino, file.stat().st_mtime_ns)).get(_hash(secret)):
        return caller
    raise Unauthenticated(f"The token is {'not valid' if secret else 'missing'}. Set PLOTREEL_TOKEN to yours.", "TOKEN")
