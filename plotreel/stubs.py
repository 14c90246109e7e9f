"""Stubs for every service, which raise plotreel's errors and stop when the current task does."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar, cast

import grpc

from . import tasks
from .status import received
from .v1 import (
    orchestrator_pb2_grpc,
    plotgen_pb2_grpc,
    render_pb2_grpc,
    retrieval_pb2_grpc,
    server_pb2_grpc,
    summarizer_pb2_grpc,
)
from .v1.common_pb2 import Progress

PORTS = {"orchestrator": 50050, "plotgen": 50051, "retrieval": 50052, "summarizer": 50053, "render": 50054}
MESSAGE_OPTIONS = [("grpc.max_receive_message_length", 128 * 2**20)]


def full_name(service: str) -> str:
    return f"plotreel.v1.{service.capitalize()}Service"


class Channel:
    """The part of grpc.Channel that generated stubs use."""

    def __init__(self, service: str, address: str) -> None:
        self.service, self.address = service, address
        options = [*MESSAGE_OPTIONS, ("grpc.max_reconnect_backoff_ms", 1000), ("grpc.enable_http_proxy", 0)]
        self.channel = grpc.insecure_channel(address, options)

    @contextmanager
    def _watching(self, call: Any) -> Iterator[None]:
        try:
            with tasks.current().on_cancel(call.cancel):
                yield
        except (grpc.RpcError, grpc.FutureCancelledError) as error:
            tasks.check()
            raise received(cast(grpc.RpcError, call), self.service, self.address) from error
        finally:
            call.cancel()

    def unary_unary(self, method: str, **codecs: Any) -> Callable[..., Any]:
        start = self.channel.unary_unary(method, **codecs).future

        def invoke(request: Any, **options: Any) -> Any:
            with self._watching(call := start(request, **options)):
                return call.result()

        return invoke

    def unary_stream(self, method: str, **codecs: Any) -> Callable[..., Iterator[Any]]:
        start = self.channel.unary_stream(method, **codecs)

        def invoke(request: Any, **options: Any) -> Iterator[Any]:
            with self._watching(call := start(request, **options)):
                yield from call

        return invoke


class Stubs:
    def __init__(self, address_of: Callable[[str], str]) -> None:
        self.channels = {service: Channel(service, address_of(service)) for service in PORTS}
        on = cast(dict[str, grpc.Channel], self.channels)
        self.server = server_pb2_grpc.ServerServiceStub(on["orchestrator"])
        self.orchestrator = orchestrator_pb2_grpc.OrchestratorServiceStub(on["orchestrator"])
        self.plotgen = plotgen_pb2_grpc.PlotgenServiceStub(on["plotgen"])
        self.retrieval = retrieval_pb2_grpc.RetrievalServiceStub(on["retrieval"])
        self.summarizer = summarizer_pb2_grpc.SummarizerServiceStub(on["summarizer"])
        self.render = render_pb2_grpc.RenderServiceStub(on["render"])

    def close(self) -> None:
        for channel in self.channels.values():
            channel.channel.close()


class Reporting(Protocol):
    @property
    def progress(self) -> Progress: ...


R = TypeVar("R", bound=Reporting)


def last(responses: Iterable[R]) -> R:
    """The final message of a stream. The progress before it goes to the current task."""
    for response in responses:
        if response.progress.ByteSize():
            tasks.current().listener(response.progress)
    return response
