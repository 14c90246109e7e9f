"""The services. Each imports plotreel and itself, never another service."""
