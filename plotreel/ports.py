"""The services, and the port that each has when it runs alone."""

PORTS = {
    "orchestrator": 50050,
    "plotgen": 50051,
    "retrieval": 50052,
    "summarizer": 50053,
    "render": 50054,
    "synth": 50055,
}
