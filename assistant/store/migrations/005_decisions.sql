CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    origin TEXT NOT NULL,
    detail TEXT NOT NULL, -- The question, criteria and ranking, as JSON.
    outcome TEXT NOT NULL DEFAULT '',
    created REAL NOT NULL
);
