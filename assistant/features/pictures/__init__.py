"""Seeing and drawing pictures."""
