"""Prompts that run on a schedule."""
