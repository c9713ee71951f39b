"""The commands that take an action back."""
