"""Measures plotreel on a user's own data, through the API."""
