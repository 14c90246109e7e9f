"""The one way to serve: any set of services in one process, with health, reflection and clean errors."""

import ipaddress
import queue
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any, TypeVar

import grpc
from google.protobuf import descriptor_pool
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from . import __version__, tasks
from .errors import BadInput, Refused
from .models import hub
from .settings import settings
from .status import abort
from .stubs import MESSAGE_OPTIONS, PORTS, Channel, Stubs, full_name
from .v1 import server_pb2, server_pb2_grpc
from .v1.common_pb2 import Progress

R = TypeVar("R")

# Calls mostly wait, on each other or on a model, so there are many more of these than cores.
CALL_THREADS = 256
CLEAN_UP_SECONDS = 5


def streamed(progress_message: Callable[..., R], work: Callable[[], R]) -> Iterator[R]:
    """Answers a streaming call with the progress that `work` reports, and then with what it returns."""
    updates: queue.SimpleQueue[Progress | None] = queue.SimpleQueue()
    task = tasks.current()
    task.listener = updates.put
    thread = ThreadPoolExecutor(1)
    result = thread.submit(task.run, work)
    result.add_done_callback(lambda _: updates.put(None))
    thread.shutdown(wait=False)
    while (update := updates.get()) is not None:
        yield progress_message(progress=update)
    yield result.result()


def _task_for(context: grpc.ServicerContext) -> tasks.Task:
    task = tasks.Task()
    if not context.add_callback(task.cancel):
        task.cancel()
    return task


class _Guard(grpc.ServerInterceptor):
    """Runs each call as a task that ends with it, and turns its errors into statuses."""

    def intercept_service(self, continuation: Any, details: grpc.HandlerCallDetails) -> Any:
        handler = continuation(details)
        if handler is None or not details.method.startswith("/plotreel."):
            return handler

        def unary(request: Any, context: grpc.ServicerContext) -> Any:
            try:
                return _task_for(context).run(handler.unary_unary, request, context)
            except Exception as error:
                abort(context, error)

        def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            try:
                task = _task_for(context)
                responses = task.run(handler.unary_stream, request, context)
                while (response := task.run(next, responses, None)) is not None:
                    yield response
            except Exception as error:
                abort(context, error)

        codecs = handler.request_deserializer, handler.response_serializer
        if handler.response_streaming:
            return grpc.unary_stream_rpc_method_handler(stream, *codecs)
        return grpc.unary_unary_rpc_method_handler(unary, *codecs)


def _forwarder(service: str, channel: Channel) -> grpc.GenericRpcHandler:
    """Passes a service's calls on, unparsed, so that clients need only the orchestrator's address."""

    def forward(method: Any) -> Any:
        kind = "unary_stream" if method.server_streaming else "unary_unary"
        call = getattr(channel, kind)(f"/{full_name(service)}/{method.name}")
        return getattr(grpc, f"{kind}_rpc_method_handler")(lambda request, _: call(request))

    methods = descriptor_pool.Default().FindServiceByName(full_name(service)).methods
    return grpc.method_handlers_generic_handler(full_name(service), {m.name: forward(m) for m in methods})


class _Info(server_pb2_grpc.ServerServiceServicer):
    def __init__(self, services: Sequence[str]) -> None:
        self.services = services

    def GetInfo(self, request: server_pb2.GetInfoRequest, context: object) -> server_pb2.GetInfoResponse:
        preparing = list(hub.preparing.values())
        return server_pb2.GetInfoResponse(version=__version__, services=self.services, preparing=preparing)


def _check_loopback(address: str) -> None:
    host, _, port = address.rpartition(":")
    try:
        loopback = host in ("unix", "localhost") or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        loopback = False
    if not loopback or not (host == "unix" or (port.isdigit() and 0 < int(port) < 2**16)):
        raise BadInput(
            f"Cannot listen on {address}: callers are not authenticated, so the address must be a loopback "
            "HOST:PORT, such as 127.0.0.1:50050. Use a tunnel to reach it from another machine.",
            "LISTEN",
        )


class Server:
    """Serves one service, or all of them, from when it is made until its block ends."""

    def __init__(self, only: str | None, addresses: Sequence[str]) -> None:
        services = [only] if only else list(PORTS)
        options = [*MESSAGE_OPTIONS, ("grpc.so_reuseport", 0)]
        self._server = grpc.server(ThreadPoolExecutor(CALL_THREADS), interceptors=[_Guard()], options=options)
        for address in addresses:
            _check_loopback(address)
            try:
                self._server.add_insecure_port(address)
            except RuntimeError:
                raise Refused(f"Cannot listen on {address}: it is in use. Choose another with --listen.") from None

        def address_of(service: str) -> str:
            if service in services:
                return addresses[0]
            return getattr(settings(), f"{service}_server", "") or f"127.0.0.1:{PORTS[service]}"

        peers = Stubs(address_of)
        for service in services:
            import_module(f"plotreel.services.{service}.server").register(self._server, peers)
        forwarded = [service for service in PORTS if "orchestrator" in services and service not in services]
        self._server.add_generic_rpc_handlers([_forwarder(name, peers.channels[name]) for name in forwarded])
        server_pb2_grpc.add_ServerServiceServicer_to_server(_Info(services), self._server)

        names = [full_name(service) for service in (*services, *forwarded, "server")]
        checks = health.HealthServicer()
        for service in services:
            checks.set(full_name(service), health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(checks, self._server)
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server)
        self._server.start()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        """Cancels all work, and gives it a moment to kill its children and delete its drafts."""
        stopped = self._server.stop(grace=None)
        deadline = time.monotonic() + CLEAN_UP_SECONDS
        while (running := tasks.running()) and time.monotonic() < deadline:
            for task in running:
                task.cancel()
            time.sleep(0.02)
        stopped.wait(1)
