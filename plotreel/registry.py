"""The one way from shared code to a service's. Each module is imported when it is first asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from services.evaluate import datasets as evaluate_datasets
    from services.evaluate import loop as evaluate_loop
    from services.evaluate import plots as evaluate_plots
    from services.evaluate import retrieval as evaluate_retrieval
    from services.plotgen import train as plotgen_train
    from services.studio import server as studio_server
    from services.synth import cartoon as synth_cartoon
    from services.synth import episodes as synth_episodes
    from services.synth import train as synth_train
    from services.synth import trainer as synth_trainer

    from .rpc.service import Service
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(name)
        return import_module(f"plotreel.services.{name.replace('_', '.', 1)}")


__all__ = [
    "evaluate_datasets",
    "evaluate_loop",
    "evaluate_plots",
    "evaluate_retrieval",
    "plotgen_train",
    "studio_server",
    "synth_cartoon",
    "synth_episodes",
    "synth_train",
    "synth_trainer",
]

# The gRPC services, and the port that each has when it runs alone.
PORTS = {
    "orchestrator": 50050,
    "plotgen": 50051,
    "retrieval": 50052,
    "summarizer": 50053,
    "render": 50054,
    "synth": 50055,
}


def service_class(name: str) -> type[Service]:
    found: type[Service] = getattr(import_module(f"plotreel.services.{name}.server"), name.capitalize())
    return found
