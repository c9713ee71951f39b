"""Documents: reading each kind, and choosing the passages that fit a model."""
