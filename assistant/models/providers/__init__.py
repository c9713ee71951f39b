"""Models behind a server, through the openai SDK."""
