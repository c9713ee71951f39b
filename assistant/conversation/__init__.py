"""The open conversation, and what a model is shown of it."""
