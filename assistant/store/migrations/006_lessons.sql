CREATE TABLE outages (
    service TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    failures INTEGER NOT NULL, -- In a row.
    updated REAL NOT NULL
) WITHOUT ROWID;
