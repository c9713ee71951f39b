"""SQLite: the connection, its migrations, and one file for each kind of record."""
