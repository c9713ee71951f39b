"""What the web tools stand on: which addresses may be reached, fetching, and searching."""
