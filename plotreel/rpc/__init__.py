"""gRPC: serving, calling, and who may do what."""
