"""Countries and time zones by name, with no network."""
