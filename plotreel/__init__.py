"""Turns a genre or a script into a film cut from your own footage."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plotreel.client import Client
    from plotreel.errors import PlotreelError
    from plotreel.timeline.files import load_timeline, save_timeline

# These libraries report to their makers unless told not to before they are imported. Child processes inherit this.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

__version__ = "0.1.0"
__all__ = ["Client", "PlotreelError", "load_timeline", "save_timeline"]

_HOMES = {
    "Client": "client",
    "PlotreelError": "errors",
    "load_timeline": "timeline.files",
    "save_timeline": "timeline.files",
}


def __getattr__(name: str) -> Any:
    # On demand, so that `plotreel --help` does not wait for gRPC.
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
