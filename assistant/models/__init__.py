"""Hosted and embedded models, and the host process that keeps them warm."""
