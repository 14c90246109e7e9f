"""The studio: a page for making and correcting films, and a thin bridge from it to the gRPC API."""
