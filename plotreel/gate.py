"""What every call passes through: who is calling, whether there is room, and how it ended."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from . import tasks
from .errors import Exhausted, explain
from .logs import log
from .metrics import CALL_SECONDS, CALLS, IN_FLIGHT
from .settings import settings
from .status import abort
from .stubs import CALLER_HEADER, JOB_HEADER
from .tokens import OWNER, Caller, identify

# Calls that only wait or pass bytes on.
MAX_LIGHT_CALLS = 256


class Gate(grpc.ServerInterceptor):
    """Health and reflection go round it, so they answer however busy the server is."""

    def __init__(self, working: list[str], owner_keys: list[str]) -> None:
        self._working, self._owner_keys = working, owner_keys
        self._in_flight: Counter[str] = Counter()
        self._lock = threading.Lock()

    def _task_for(self, context: grpc.ServicerContext) -> tasks.Task:
        headers = {key: str(value) for key, value in context.invocation_metadata()}
        secret = headers.get("authorization", "").removeprefix("Bearer ")
        caller = OWNER if context.peer().startswith("unix") else identify(secret, self._owner_keys)
        task = tasks.Task(caller=caller, job=headers.get(JOB_HEADER, "")[:64])
        if caller.service and CALLER_HEADER in headers:
            task.caller = Caller.from_json(headers[CALLER_HEADER], caller.owner)
        # It fires when the call ends for any reason, a deadline included.
        if not context.add_callback(task.cancel):
            task.cancel()
        return task

    @contextmanager
    def _room(self, service: str, method: str) -> Iterator[None]:
        # A render waits for encodes, so they must never wait for it. Nor should it hold up a thumbnail.
        pool = f"{service}.{method}" if method in ("Encode", "Preview") else service
        pool, limit = (pool, settings().max_calls) if service in self._working else ("light", MAX_LIGHT_CALLS)
        with self._lock:
            if self._in_flight[pool] >= limit:
                raise Exhausted(f"The {service} service is busy with {limit} calls. Try again shortly.", "OVERLOADED")
            self._in_flight[pool] += 1
        try:
            with IN_FLIGHT.labels(pool).track_inprogress():
                yield
        finally:
            with self._lock:
                self._in_flight[pool] -= 1

    @contextmanager
    def _call(self, path: str, context: grpc.ServicerContext) -> Iterator[tasks.Task]:
        service, _, method = path.removeprefix("/plotreel.v1.").partition("Service/")
        service, began, code, who = service.lower(), time.monotonic(), "CANCELLED", {}
        try:
            task = self._task_for(context)
            who = {"caller": task.caller.name, "job": task.job}
            with self._room(service, method):
                yield task
            code = "OK"
        except Exception as error:
            code = (known := explain(error)).code
            abort(context, known)
        finally:
            CALLS.labels(service, method, code).inc()
            CALL_SECONDS.labels(service, method).observe(seconds := time.monotonic() - began)
            if method != "GetInfo":
                log.info(f"{service}.{method}", extra={"facts": {"code": code, "seconds": round(seconds, 3), **who}})

    def intercept_service(self, continuation: Any, details: grpc.HandlerCallDetails) -> Any:
        handler = continuation(details)
        if handler is None or not details.method.startswith("/plotreel."):
            return handler

        def single(request: Any, context: grpc.ServicerContext) -> Any:
            with self._call(details.method, context) as task:
                return task.run(handler.unary_unary or handler.stream_unary, request, context)

        def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._call(details.method, context) as task:
                responses = task.run(handler.unary_stream, request, context)
                while (response := task.run(next, responses, None)) is not None:
                    yield response

        codecs = handler.request_deserializer, handler.response_serializer
        if handler.response_streaming:
            return grpc.unary_stream_rpc_method_handler(stream, *codecs)
        if handler.request_streaming:
            return grpc.stream_unary_rpc_method_handler(single, *codecs)
        return grpc.unary_unary_rpc_method_handler(single, *codecs)
