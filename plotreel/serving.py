"""The one way to serve: any set of services in one process, with health, reflection and clean errors."""

import os
import queue
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any, Self

import grpc
from google.protobuf import descriptor_pool
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from . import __version__, access, tasks, tokens
from .addresses import address_of, check_listening, host_and_port
from .errors import Refused
from .gate import MAX_LIGHT_CALLS, OWN_POOLS, Gate
from .models import hub
from .ports import PORTS
from .settings import settings
from .stubs import MESSAGE_OPTIONS, Channel, Stubs, full_name
from .v1 import server_pb2, server_pb2_grpc
from .v1.common_pb2 import Progress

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
        offered = [*settings().offered_models(), *SUGGESTED_VOICES * access.caller().owner]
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
        cause = "it is in use" + ", or the TLS key does not fit its certificate" * bool(secure and key)
        raise Refused(f"Cannot listen on {address}: {cause}. Choose another with --listen.") from None


class Server:
    """Serves one service, or all of them, from when it is made until its block ends."""

    def __init__(self, only: str | None, addresses: Sequence[str]) -> None:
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
        gate = Gate([service for service in services if service != "orchestrator"], owner_keys)
        pool = ThreadPoolExecutor(
            MAX_LIGHT_CALLS + (len(PORTS) + len(OWN_POOLS)) * settings().max_calls + SPARE_THREADS
        )
        self._server = grpc.server(pool, interceptors=[gate], options=OPTIONS)
        for address in addresses:
            _bind(self._server, address, secure=address in ports)

        self._peers = peers = Stubs(address_of if only else lambda _: addresses[0])
        self._modules = [import_module(f"plotreel.services.{service}.server") for service in services]
        for module in self._modules:
            module.register(self._server, peers)
        forwarded = [service for service in PORTS if "orchestrator" in services and service not in services]
        self._server.add_generic_rpc_handlers([_forwarder(name, peers.channels[name]) for name in forwarded])
        server_pb2_grpc.add_ServerServiceServicer_to_server(_Info(services), self._server)

        self._health = health.HealthServicer()
        self._set_health(health_pb2.HealthCheckResponse.NOT_SERVING)
        self._health.set(LIVENESS, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        names = map(full_name, (*services, *forwarded, "server", *["files", "projects"] * ("orchestrator" in services)))
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server)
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
        for module in self._modules:
            if stays and hasattr(module, "stay"):
                module.stay(self._peers)
            if preload and hasattr(module, "warm"):
                module.warm()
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
