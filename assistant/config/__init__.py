"""Where files live, what the user has set, and what must stay secret."""
