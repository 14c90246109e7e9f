"""Serving the studio over HTTP."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from cheroot.ssl.builtin import BuiltinSSLAdapter
from cheroot.wsgi import Server

from plotreel.client import Client
from plotreel.errors import Refused
from plotreel.rpc.addresses import check_listening, host_and_port
from plotreel.runtime.settings import settings

from .app import create_app
from .sign_in import SignIn

# An upload or a film that is playing holds one.
THREADS = 64


@contextmanager
def studio(client: Client, address: str) -> Iterator[str]:
    """Serves for the length of the block, and gives the address to open."""
    check_listening(address)
    sign_in_rules, given = SignIn(address), settings()
    server = Server(
        host_and_port(address), create_app(client, sign_in_rules), THREADS, request_queue_size=128, timeout=60
    )
    if secure := given.tls_cert and given.tls_key:
        server.ssl_adapter = BuiltinSSLAdapter(str(given.tls_cert), str(given.tls_key))
    try:
        server.prepare()
    except OSError:
        raise Refused(f"Cannot listen on {address}: it is in use. Choose another with --listen.") from None
    threading.Thread(target=server.serve, daemon=True).start()
    try:
        # After the #, the key reaches the page and no log.
        page = f"{'https' if secure else 'http'}://{address}/"
        yield page if sign_in_rules.needs_token else f"{page}#key={sign_in_rules.key}"
    finally:
        server.stop()
