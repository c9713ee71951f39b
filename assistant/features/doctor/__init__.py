"""Checking the set-up."""
