"""What every call passes through: who is calling, whether there is room, and how it ended."""

import ctypes
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from plotreel.errors import BadInput, Cancelled, Exhausted, explain
from plotreel.runtime import tasks
from plotreel.runtime.logs import log
from plotreel.runtime.metrics import CALL_SECONDS, CALLS, IN_FLIGHT
from plotreel.runtime.settings import settings

from .status import abort
from .stubs import CALLER_HEADER, JOB_HEADER
from .tokens import OWNER, Caller, identify

# Calls that only wait or pass bytes on.
MAX_LIGHT_CALLS = 256
# Long calls must not crowd out quick ones, nor a render the encodes that it waits for.
OWN_POOLS = ("Index", "Render", "Encode", "Narrate", "Preview", "Play")
# glibc keeps what each thread has freed for that thread, which after loading models comes to a gigabyte.
TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None)


class CallInterceptor(grpc.ServerInterceptor):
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
    def _room(self, service: str, method: str, caller: str) -> Iterator[None]:
        pool = f"{service}.{method}" if method in OWN_POOLS else service
        limits = {pool: settings().max_calls}
        if service not in self._working:
            pool, limits = "light", {"light": MAX_LIGHT_CALLS, f"light for {caller}": MAX_LIGHT_CALLS // 2}
        with self._lock:
            if any(self._in_flight[name] >= limit for name, limit in limits.items()):
                raise Exhausted(f"The {service} service is busy. Try again shortly.", "OVERLOADED")
            self._in_flight.update(limits.keys())
        try:
            with IN_FLIGHT.labels(pool).track_inprogress():
                yield
        finally:
            with self._lock:
                self._in_flight.subtract(limits.keys())

    @contextmanager
    def _call(self, path: str, context: grpc.ServicerContext) -> Iterator[tasks.Task]:
        service, _, method = path.removeprefix("/plotreel.v1.").partition("Service/")
        service, began, code, who = service.lower(), time.monotonic(), "CANCELLED", {}
        try:
            task = self._task_for(context)
            who = {"caller": task.caller.name, "job": task.job}
            with self._room(service, method, task.caller.name):
                yield task
            code = "OK"
        except Exception as error:
            # gRPC raises its own error from a request that the client gave up on.
            known = Cancelled("Cancelled.") if isinstance(error, grpc.RpcError) else explain(error)
            code = known.code
            abort(context, known)
        finally:
            CALLS.labels(service, method, code).inc()
            seconds = time.monotonic() - began
            CALL_SECONDS.labels(service, method).observe(seconds)
            if seconds > 0.3 and TRIM:
                TRIM(0)
            if method != "GetInfo":
                log.info(f"{service}.{method}", extra={"facts": {"code": code, "seconds": round(seconds, 3), **who}})

    def intercept_service(self, continuation: Any, details: grpc.HandlerCallDetails) -> Any:
        handler = continuation(details)
        if handler is None or not details.method.startswith("/plotreel."):
            return handler

        # Taken as a stream, a request is not waited for or parsed until its caller has been let in.
        def request_of(requests: Iterator[Any]) -> Any:
            request = requests if handler.request_streaming else next(requests, None)
            if request is None:
                raise BadInput("The call holds no request.")
            return request

        def single(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
            with self._call(details.method, context) as task:
                return task.run(handler.unary_unary or handler.stream_unary, request_of(requests), context)

        def stream(requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
            with self._call(details.method, context) as task:
                responses = task.run(handler.unary_stream, request_of(requests), context)
                while (response := task.run(next, responses, None)) is not None:
                    yield response

        codecs = handler.request_deserializer, handler.response_serializer
        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(stream, *codecs)
        return grpc.stream_unary_rpc_method_handler(single, *codecs)
