"""What a server asks of each service."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import grpc

from plotreel.errors import Unavailable
from plotreel.runtime.settings import settings

from .stubs import Stubs


class Service(ABC):
    def __init__(self, peers: Stubs) -> None:
        self.peers = peers

    @abstractmethod
    def register(self, server: grpc.Server) -> None: ...

    def preload(self) -> None:  # noqa: B027
        """Loads its models now, in place of on first use."""

    def keep_running(self) -> None:  # noqa: B027
        """Called if the server does not come and go with its clients."""


def unless_alone[T](call_orchestrator: Callable[[], T]) -> T | None:
    """A service may be run with no orchestrator. One that was told where it is must reach it."""
    try:
        return call_orchestrator()
    except Unavailable:
        if settings().orchestrator_server:
            raise
        return None
