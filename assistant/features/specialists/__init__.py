"""Specialists: each is a data file, run on the one loop with its own context and fewer tools."""
