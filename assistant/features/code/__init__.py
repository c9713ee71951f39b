"""Running Python and shell commands, confined by the operating system."""
