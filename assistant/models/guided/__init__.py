"""Guided calling: a small model chooses under a grammar, and code checks what it chose."""
