"""The machine: the sandbox, undo, HTTP, paths and the scheduler."""
