"""Serving the studio over HTTP."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from cheroot.ssl.builtin import BuiltinSSLAdapter
from cheroot.wsgi import Server

from plotreel.addresses import check_listening, host_and_port
from plotreel.client import Client
from plotreel.errors import Refused
from plotreel.settings import settings

from .app import create_app
from .door import Door

# A page that follows a job or plays a film holds one.
THREADS = 64


@contextmanager
def studio(client: Client, address: str) -> Iterator[str]:
    """Serves for the length of the block, and gives the address to open."""
    check_listening(address)
    door, given = Door(address), settings()
    server = Server(host_and_port(address), create_app(client, door), THREADS, request_queue_size=128, timeout=60)
    if secure := given.tls_cert and given.tls_key:
        server.ssl_adapter = BuiltinSSLAdapter(str(given.tls_cert), str(given.tls_key))
    try:
        server.prepare()
    except OSError:
        raise Refused(f"Cannot listen on {address}: it is in use. Choose another with --listen.") from None
    threading.Thread(target=server.serve, daemon=True).start()
    try:
        # After the #, the key reaches the page and no log.
        yield f"http{'s' * bool(secure)}://{address}/" + f"#key={door.key}" * (not door.needs_token)
    finally:
        server.stop()
