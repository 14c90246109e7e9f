"""Variables that libraries read as they start. They are set for plotreel's own processes, and not for a client's."""

import os

DEFAULTS = {
    "GRPC_VERBOSITY": "ERROR",
    # On macOS a child process is started by fork, where gRPC's handlers can hang it. Every fork here goes on to exec.
    "GRPC_ENABLE_FORK_SUPPORT": "0",
    # torch would have Triton build some of its GPU operators, which needs a C compiler.
    "TORCH_DISABLE_NATIVE_JIT": "1",
}


def set_defaults() -> None:
    for name, value in DEFAULTS.items():
        os.environ.setdefault(name, value)
