"""Questions about tables are answered by SQL, never by reading rows."""
