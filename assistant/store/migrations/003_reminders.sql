CREATE TABLE reminders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL DEFAULT (lower(hex(randomblob(16)))), -- Lets a calendar recognise it in a later export.
    text TEXT NOT NULL,
    origin TEXT NOT NULL,
    due REAL, -- Null for a to-do. For one that repeats, the next time.
    rule TEXT NOT NULL, -- An RRULE, or empty.
    first TEXT, -- Where the rule starts, on the wall clock, so that it follows the user from zone to zone.
    rung INTEGER NOT NULL DEFAULT 0, -- It has fallen due since it was last finished or snoozed.
    unshown REAL, -- It fell due at this time, and no terminal has shown that yet.
    done INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX reminders_in_order ON reminders (done, due IS NULL, due);
CREATE INDEX reminders_to_ring ON reminders (due) WHERE NOT done AND (NOT rung OR rule != '');
CREATE INDEX reminders_to_show ON reminders (unshown) WHERE unshown IS NOT NULL;
