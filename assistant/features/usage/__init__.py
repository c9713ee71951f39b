"""Tokens used, and what they cost."""
