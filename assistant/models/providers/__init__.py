"""Models behind a server, in the two formats that OpenAI defined."""
