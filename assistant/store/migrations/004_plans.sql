CREATE TABLE plans (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    detail TEXT NOT NULL -- The whole plan, as JSON, so that it is saved all or nothing.
);
