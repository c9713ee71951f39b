-- The zone in which a repeat's `due` was worked out. When the user's zone is another, it is worked out again.
ALTER TABLE reminders ADD COLUMN zone TEXT NOT NULL DEFAULT '';
CREATE INDEX reminders_repeating ON reminders (zone) WHERE rule != '';

CREATE TABLE routines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    prompt TEXT NOT NULL,
    folder TEXT NOT NULL, -- Where it was made, and so where it runs.
    granted TEXT NOT NULL, -- Comma-separated patterns for the tools that it may use without a question.
    due REAL, -- Null once its last time has passed. This and the next three are as in `reminders`.
    rule TEXT NOT NULL,
    first TEXT,
    zone TEXT NOT NULL,
    paused INTEGER NOT NULL DEFAULT 0,
    started REAL, -- When its latest run began.
    conversation TEXT NOT NULL DEFAULT '', -- Holds that run's answer.
    failure TEXT NOT NULL DEFAULT '',
    state TEXT NOT NULL DEFAULT 'shown' CHECK (state IN ('running', 'unshown', 'shown'))
);
