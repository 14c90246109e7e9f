"""The one way to serve: any set of services in one process, with health, reflection and clean errors."""

import os
import queue
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import grpc
from google.protobuf import descriptor_pool
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from plotreel import __version__
from plotreel.errors import Refused
from plotreel.models import hub
from plotreel.registry import PORTS, service_class
from plotreel.runtime import tasks
from plotreel.runtime.environment import set_defaults
from plotreel.runtime.settings import settings
from plotreel.v1 import server_pb2, server_pb2_grpc
from plotreel.v1.common_pb2 import Progress

from . import access, tokens
from .addresses import address_of, check_listening, host_and_port
from .interceptor import MAX_LIGHT_CALLS, OWN_POOLS, CallInterceptor
from .stubs import MESSAGE_OPTIONS, Channel, Stubs, full_name

# For refusals and health checks, when all the others are taken.
SPARE_THREADS = 32
# The health service's name for "the process is alive", which holds while it loads and drains.
LIVENESS = "liveness"
SUGGESTED_VOICES = ("en_US-john-medium", "en_GB-cori-high")
OPTIONS = [
    *MESSAGE_OPTIONS,
    ("grpc.so_reuseport", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
    # Callers then look the name up again, and find new replicas. Calls in flight run on.
    ("grpc.max_connection_age_ms", 120_000),
]
CLEAN_UP_SECONDS = 5


def streamed[R](progress_message: Callable[..., R], work: Callable[[], R]) -> Iterator[R]:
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
        offered = settings().offered_models()
        if access.caller().owner:
            offered += SUGGESTED_VOICES
        return server_pb2.GetInfoResponse(
            version=__version__,
            services=self.services,
            preparing=list(hub.preparing.values()),
            caller=access.caller().name,
            folder_uri=str(access.own_folder()),
            models=settings().offered_models(),
            voices=[name for name in dict.fromkeys(offered) if hub.is_voice(name)],
            limits={name: value for name, value in settings() if name.startswith("max_")},
        )


def _bind(server: grpc.Server, address: str, secure: bool) -> None:
    key, cert = settings().tls_key, settings().tls_cert
    try:
        if secure and key and cert:
            server.add_secure_port(address, grpc.ssl_server_credentials([(key.read_bytes(), cert.read_bytes())]))
        else:
            server.add_insecure_port(address)
    except RuntimeError:
        cause = "it is in use"
        if secure and key:
            cause += ", or the TLS key does not fit its certificate"
        raise Refused(f"Cannot listen on {address}: {cause}. Choose another with --listen.") from None


class Server:
    """Serves one service, or all of them, from when it is made until its block ends."""

    def __init__(self, only: str | None, addresses: Sequence[str]) -> None:
        set_defaults()
        # numpy reads it on import. Its matrices here are small, and its idle threads spin on the models' cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        self._services = services = [only] if only else list(PORTS)
        ports = [address for address in addresses if not address.startswith("unix:")]
        for address in ports:
            check_listening(address)
        if file := settings().tokens:
            tokens.load(file)
        # Once an operator has said what the network may reach, that holds for everyone.
        owner_keys = [] if file or settings().roots else [tokens.owner_key(address) for address in ports]
        interceptor = CallInterceptor([service for service in services if service != "orchestrator"], owner_keys)
        pool = ThreadPoolExecutor(
            MAX_LIGHT_CALLS + (len(PORTS) + len(OWN_POOLS)) * settings().max_calls + SPARE_THREADS
        )
        self._server = grpc.server(pool, interceptors=[interceptor], options=OPTIONS)
        for address in addresses:
            _bind(self._server, address, secure=address in ports)

        peers = Stubs(address_of if only else lambda _: addresses[0])
        self._running = [service_class(name)(peers) for name in services]
        for service in self._running:
            service.register(self._server)
        forwarded = [service for service in PORTS if "orchestrator" in services and service not in services]
        self._server.add_generic_rpc_handlers([_forwarder(name, peers.channels[name]) for name in forwarded])
        server_pb2_grpc.add_ServerServiceServicer_to_server(_Info(services), self._server)

        self._health = health.HealthServicer()
        self._set_health(health_pb2.HealthCheckResponse.NOT_SERVING)
        self._health.set(LIVENESS, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        names = [*services, *forwarded, "server"]
        if "orchestrator" in services:
            names += ["edit", "files", "projects"]
        reflection.enable_server_reflection(
            [*map(full_name, names), health.SERVICE_NAME, reflection.SERVICE_NAME], self._server
        )
        self._server.start()

    def _set_health(self, status: Any) -> None:
        for name in ("", *map(full_name, self._services)):
            self._health.set(name, status)

    def serve_probes(self, address: str) -> None:
        """Health alone, with no TLS or token, which Kubernetes' probes cannot carry."""
        host_and_port(address)
        self._probes = grpc.server(ThreadPoolExecutor(4), options=OPTIONS)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._probes)
        _bind(self._probes, address, secure=False)
        self._probes.start()

    def become_ready(self, stays: bool = False, preload: bool = False) -> None:
        """A server that `stays` takes over interrupted jobs."""
        for service in self._running:
            if stays:
                service.keep_running()
            if preload:
                service.preload()
        self._set_health(health_pb2.HealthCheckResponse.SERVING)

    def drain(self) -> None:
        """Takes no more calls, and lets those in flight finish."""
        self._set_health(health_pb2.HealthCheckResponse.NOT_SERVING)
        deadline = time.monotonic() + settings().drain_seconds
        # Services that share a process call each other through it, so it must stay open until they are done.
        while len(self._services) > 1 and tasks.running() and time.monotonic() < deadline:
            time.sleep(0.05)
        self._server.stop(max(0, deadline - time.monotonic())).wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Cancels all work, and gives it a moment to kill its children and delete its drafts."""
        for task in tasks.running():
            task.cancel()
        stopped = self._server.stop(grace=None)
        deadline = time.monotonic() + CLEAN_UP_SECONDS
        while (running := tasks.running()) and time.monotonic() < deadline:
            for task in running:
                task.cancel()
            time.sleep(0.02)
        stopped.wait(1)
