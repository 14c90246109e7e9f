"""Who is calling, and which libraries, files and models they may use."""

import re
from pathlib import Path

from plotreel.errors import BadInput, Denied
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.storage.places import Place, below, place, stored

from .tokens import Caller


def caller() -> Caller:
    return tasks.current().caller


def require_library(name: str, write: bool = False) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,63}", name, re.ASCII):
        raise BadInput(f"{name!r} cannot name a library. Use up to 64 letters, digits, - and _.", "LIBRARY_NAME")
    if not caller().may(name, write):
        raise Denied(
            f"The token {caller().name} may not {'change' if write else 'read'} the library {name}.", "LIBRARY"
        )


def own_folder() -> Place:
    """The caller's own, in the storage."""
    return stored("films", caller().account)


def _allowed(file: Place, write: bool) -> bool:
    if caller().owner:
        return True
    if ".." in file.parts:
        return False
    if below(file, own_folder()) is not None:
        return True
    uploads = f"{stored('footage')}/{{library}}"
    return any(_allowed_under(root, file, write) for root in [uploads, *settings().roots])


def _allowed_under(root: str, file: Place, write: bool) -> bool:
    rest = below(file, place(root.removesuffix("/{library}")))
    if rest is None:
        return False
    if root.endswith("/{library}"):
        return bool(rest) and caller().may(rest[0], write)
    return not write or caller().may("*", write=True)


def checked(file: Place, write: bool = False) -> Place:
    if not _allowed(file, write):
        raise Denied(
            f"{file} is outside the folders that you may {'write in' if write else 'read'}. "
            "Upload the file, or have the server's PLOTREEL_ROOTS name its folder.",
            "OUTSIDE_ROOTS",
        )
    return file


def readable(uri: str) -> Place:
    if caller().owner and uri.startswith("~/"):
        uri = str(Path.home()) + uri[1:]
    return checked(place(uri))


def may_read(uri: str) -> bool:
    return _allowed(place(uri), write=False)


def writable(uri: str) -> Place:
    return checked(place(uri), write=True)


def model(name: str) -> str:
    """A model that a request names. It would be downloaded and run, so only the owner has a free choice."""
    offered = settings().offered_models()
    if not (caller().owner or name in offered):
        raise Denied(
            f"This server does not offer the model {name}. Its operator can add it to PLOTREEL_MODELS.", "MODEL"
        )
    return name
