"""Lets ffmpeg seek in S3 objects without copying them, and without seeing a key or a signed URL."""

import hmac
import re
import secrets
import threading
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

from plotreel.errors import PlotreelError

from .s3 import Object

_KEY = secrets.token_bytes(32)


def _signature(uri: str) -> str:
    # Command lines are public, so an address opens its own object and no other.
    return hmac.new(_KEY, uri.encode(), "sha256").hexdigest()


class _Ranges(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        signature, _, uri = unquote(self.path[1:]).partition("/")
        if not hmac.compare_digest(signature.encode(), _signature(uri).encode()):
            return self.send_error(404)
        asked = re.match(r"bytes=(\d+)", self.headers["Range"] or "")
        start, file = int(asked[1]) if asked else 0, Object(uri)
        # ffmpeg hangs up whenever it seeks, and complains itself if this end does.
        with suppress(OSError, PlotreelError):
            size = file.stat().st_size
            self.send_response(206 if start < size else 416)
            self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
            self.send_header("Content-Length", str(max(0, size - start)))
            self.end_headers()
            self.wfile.writelines(file.chunks(start) if start < size else [])

    def log_message(self, *_: object) -> None:
        pass


@cache
def _port() -> int:
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Ranges)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def address(file: Object) -> str:
    return f"http://127.0.0.1:{_port()}/{_signature(file.uri)}/{quote(file.uri)}"
