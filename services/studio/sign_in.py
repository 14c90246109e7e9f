"""Who may use the studio, and from which pages."""

import hmac
import os
import secrets
import socket
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from flask import request

from plotreel.errors import Denied, Unauthenticated
from plotreel.rpc.addresses import host_and_port, is_loopback
from plotreel.rpc.tokens import OWNER, Caller, identify
from plotreel.runtime.settings import settings


def _is_own_connection() -> bool:
    """Other users of this machine can reach a loopback port too. Linux says whose socket is calling."""
    theirs, ours = (f":{int(request.environ[name]):04X}" for name in ("REMOTE_PORT", "SERVER_PORT"))
    with suppress(OSError):
        # The port alone is not enough: anyone can use the same one from another loopback address.
        host = int.from_bytes(socket.inet_aton(request.environ["REMOTE_ADDR"]), sys.byteorder)
        wanted = [f"{host:08X}{theirs}", ours, "01", str(os.getuid())]
        rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines())
        return any([row[1], row[2][-5:], row[3], row[7]] == wanted for row in rows)
    return False


class SignIn:
    def __init__(self, address: str) -> None:
        host, port = host_and_port(address)
        # Cookies do not tell ports apart.
        self.cookie, self.key = f"plotreel-{port}", secrets.token_urlsafe(24)
        self.hosts = {"localhost", "127.0.0.1", "::1", host, *settings().studio_hosts} - {"0.0.0.0", "::"}
        self.needs_token = bool(settings().tokens) or not is_loopback(address)

    def check_origin(self) -> None:
        if urlsplit(f"//{request.host}").hostname not in self.hosts:
            raise Denied("The studio does not answer to that name. Add it to PLOTREEL_STUDIO_HOSTS.", "HOST")
        foreign = urlsplit(request.origin).netloc != request.host if request.origin else False
        # A foreign page's pictures and videos carry no Origin.
        embedded = request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none") and request.path != "/"
        if foreign or embedded:
            raise Denied("The studio answers only its own pages.", "ORIGIN")

    def is_needed(self) -> bool:
        return self.needs_token or not _is_own_connection()

    def caller(self, secret: str) -> Caller:
        if self.needs_token:
            return identify(secret, [])
        if hmac.compare_digest(secret.encode(), self.key.encode()) or _is_own_connection():
            return OWNER
        raise Unauthenticated("Open the address that `plotreel studio` printed, or paste its key here.", "KEY")
