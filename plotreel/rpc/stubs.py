"""Stubs for every service, which raise plotreel's errors and stop when the current task does."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, Protocol, cast

import grpc

from plotreel.registry import PORTS
from plotreel.runtime import tasks
from plotreel.runtime.settings import settings
from plotreel.v1 import (
    edits_pb2_grpc,
    files_pb2_grpc,
    orchestrator_pb2_grpc,
    plotgen_pb2_grpc,
    projects_pb2_grpc,
    render_pb2_grpc,
    retrieval_pb2_grpc,
    server_pb2_grpc,
    summarizer_pb2_grpc,
    synth_pb2_grpc,
)
from plotreel.v1.common_pb2 import Progress

from .addresses import is_loopback
from .retries import briefly
from .status import received
from .tokens import OWNER, owner_key

MESSAGE_OPTIONS = [("grpc.max_receive_message_length", 128 * 2**20)]
CALLER_HEADER, JOB_HEADER = "plotreel-caller", "plotreel-job"


def full_name(service: str) -> str:
    return f"plotreel.v1.{service.capitalize()}Service"


class Channel:
    """The part of grpc.Channel that generated stubs use."""

    def __init__(self, service: str, address: str) -> None:
        self.service, self.address = service, address
        given = settings()
        options = [
            *MESSAGE_OPTIONS,
            # Calls go round all the addresses that a name has, as a headless Service's do.
            ("grpc.lb_policy_name", "round_robin"),
            # With gRPC's own retries, a stream whose server dies before it answers hangs, even past its deadline.
            ("grpc.enable_retries", 0),
            ("grpc.client_idle_timeout_ms", 2**31 - 1),
            ("grpc.max_reconnect_backoff_ms", 1000),
            ("grpc.dns_min_time_between_resolutions_ms", 2000),
            # A node that vanishes closes no connection.
            ("grpc.keepalive_time_ms", 30_000),
            ("grpc.http2.max_pings_without_data", 0),
            ("grpc.enable_http_proxy", 0),
        ]
        self._secret = given.token.get_secret_value().strip() if given.token else ""
        if address.startswith("unix:") or (is_loopback(address) and not given.tls_ca):
            self.channel = grpc.insecure_channel(address, options)
            if not (self._secret or address.startswith("unix:")):
                self._secret = owner_key(address)
        else:
            if given.tls_name:
                options.append(("grpc.ssl_target_name_override", given.tls_name))
            authority = grpc.ssl_channel_credentials(given.tls_ca.read_bytes() if given.tls_ca else None)
            self.channel = grpc.secure_channel(address, authority, options)

    def _headers(self) -> tuple[tuple[str, str], ...]:
        task = tasks.current()
        headers = {"authorization": self._secret and f"Bearer {self._secret}", JOB_HEADER: task.job}
        headers[CALLER_HEADER] = "" if task.caller == OWNER else task.caller.to_json()
        return tuple((name, value) for name, value in headers.items() if value)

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
        once = self._single(self.channel.unary_unary(method, **codecs).future)
        return lambda request, **options: briefly(lambda: once(request, **options))

    def stream_unary(self, method: str, **codecs: Any) -> Callable[..., Any]:
        return self._single(self.channel.stream_unary(method, **codecs).future)

    def _single(self, start: Callable[..., Any]) -> Callable[..., Any]:
        def invoke(request: Any, **options: Any) -> Any:
            call = start(request, metadata=self._headers(), **options)
            with self._watching(call):
                return call.result()

        return invoke

    def unary_stream(self, method: str, **codecs: Any) -> Callable[..., Iterator[Any]]:
        start = self.channel.unary_stream(method, **codecs)

        def once(request: Any, **options: Any) -> Iterator[Any]:
            call = start(request, metadata=self._headers(), **options)
            with self._watching(call):
                yield from call

        def begin(request: Any, **options: Any) -> tuple[list[Any], Iterator[Any]]:
            responses = once(request, **options)
            return list(islice(responses, 1)), responses

        def invoke(request: Any, **options: Any) -> Iterator[Any]:
            # Once it has begun to answer, a stream cannot be started again unnoticed.
            first, rest = briefly(lambda: begin(request, **options))
            yield from first
            yield from rest

        return invoke


class Stubs:
    def __init__(self, address_of: Callable[[str], str]) -> None:
        self.channels = {service: Channel(service, address_of(service)) for service in PORTS}
        on = cast(dict[str, grpc.Channel], self.channels)
        self.server = server_pb2_grpc.ServerServiceStub(on["orchestrator"])
        self.edit = edits_pb2_grpc.EditServiceStub(on["orchestrator"])
        self.files = files_pb2_grpc.FilesServiceStub(on["orchestrator"])
        self.projects = projects_pb2_grpc.ProjectsServiceStub(on["orchestrator"])
        self.orchestrator = orchestrator_pb2_grpc.OrchestratorServiceStub(on["orchestrator"])
        self.plotgen = plotgen_pb2_grpc.PlotgenServiceStub(on["plotgen"])
        self.retrieval = retrieval_pb2_grpc.RetrievalServiceStub(on["retrieval"])
        self.summarizer = summarizer_pb2_grpc.SummarizerServiceStub(on["summarizer"])
        self.synth = synth_pb2_grpc.SynthServiceStub(on["synth"])
        self.render = render_pb2_grpc.RenderServiceStub(on["render"])

    def close(self) -> None:
        for channel in self.channels.values():
            channel.channel.close()


class Reporting(Protocol):
    @property
    def progress(self) -> Progress: ...


def last[R: Reporting](responses: Iterable[R]) -> R:
    """The final message of a stream. The progress before it goes to the current task."""
    for response in responses:
        if response.progress.ByteSize():
            tasks.current().listener(response.progress)
    return response
