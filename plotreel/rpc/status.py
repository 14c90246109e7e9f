"""The one mapping between errors and gRPC statuses, in both directions."""

import re
from typing import NoReturn

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from plotreel.errors import PlotreelError, Unavailable, explain, from_code

# Statuses travel in headers, which gRPC refuses beyond 8 KB.
LONGEST_MESSAGE_BYTES = 1200


def abort(context: grpc.ServicerContext, error: Exception) -> NoReturn:
    known = explain(error)
    message = str(known).encode(errors="replace")[:LONGEST_MESSAGE_BYTES].decode(errors="ignore")
    status = status_pb2.Status(code=grpc.StatusCode[known.code].value[0], message=message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=known.reason, domain="plotreel"))
    context.abort_with_status(rpc_status.to_status(status))


def received(error: grpc.RpcError, service: str, address: str) -> PlotreelError:
    info = error_details_pb2.ErrorInfo()
    status = rpc_status.from_call(error)
    if status and any(detail.Unpack(info) for detail in status.details):
        return from_code(error.code().name, status.message, info.reason)
    if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.UNIMPLEMENTED):
        remedy = f"Start it with `plotreel serve {service}`, or correct its address."
        if re.search("(?i)ssl|tls|handshake|certificate", error.details() or ""):
            remedy = "Its TLS handshake failed: check PLOTREEL_TLS_CA and PLOTREEL_TLS_NAME."
        if address.startswith("unix:"):
            address, remedy = "its local socket", "Run the command again. See server.log under PLOTREEL_HOME."
        return Unavailable(f"The {service} service does not answer at {address}. {remedy}", "SERVICE_DOWN")
    return from_code(error.code().name, f"The {service} service said: {error.details()}")
