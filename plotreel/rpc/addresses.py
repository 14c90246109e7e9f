"""Where services are, and on what terms one may listen."""

import ipaddress

from plotreel.errors import BadInput
from plotreel.registry import PORTS
from plotreel.runtime.settings import settings


def address_of(service: str) -> str:
    return getattr(settings(), f"{service}_server", "") or f"127.0.0.1:{PORTS[service]}"


def is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0]
    try:
        return address.startswith("unix:") or host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise BadInput(f"Cannot listen on {address}. Write it as HOST:PORT, such as 127.0.0.1:50050.", "LISTEN")
    return host.strip("[]"), int(port)


def check_listening(address: str) -> None:
    host_and_port(address)
    if not (is_loopback(address) or (settings().tokens and settings().tls_cert and settings().tls_key)):
        raise BadInput(
            f"Cannot listen on {address}: beyond loopback, a server needs tokens and TLS. "
            "Set PLOTREEL_TOKENS, PLOTREEL_TLS_CERT and PLOTREEL_TLS_KEY.",
            "LISTEN",
        )
