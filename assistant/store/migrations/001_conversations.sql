-- Times are seconds since the epoch. Ids are never reused, so a link cannot come to mean another record.

CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    updated REAL NOT NULL
);
CREATE INDEX conversations_by_time ON conversations (updated);

CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    role TEXT NOT NULL,
    origin TEXT NOT NULL,
    text TEXT NOT NULL,
    detail TEXT NOT NULL, -- The rest of the message, as JSON.
    created REAL NOT NULL
);
CREATE INDEX messages_by_conversation ON messages (conversation, id);

CREATE VIRTUAL TABLE message_words USING fts5 (words, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TRIGGER message_words_go_with_messages AFTER DELETE ON messages BEGIN
    DELETE FROM message_words WHERE rowid = old.id;
END;

-- What each stored text was made from. Forgetting follows these links.
CREATE TABLE derivations (
    kind TEXT NOT NULL,
    id INTEGER NOT NULL,
    source_kind TEXT NOT NULL,
    source_id INTEGER NOT NULL,
    PRIMARY KEY (kind, id, source_kind, source_id) -- In column order, or SQLite 3.40 reports damage that is not there.
) WITHOUT ROWID;
CREATE INDEX derivations_by_source ON derivations (source_kind, source_id);

-- Work that follows an answer. Deleting its message cancels it.
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task TEXT NOT NULL,
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    model TEXT NOT NULL, -- Only the model that was sent a message may be sent it again.
    attempts INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX jobs_by_message ON jobs (message);

-- What jobs have to tell the user, until it is shown.
CREATE TABLE notices (
    id INTEGER PRIMARY KEY,
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    text TEXT NOT NULL
);

CREATE TABLE usage (
    day TEXT NOT NULL,
    model TEXT NOT NULL,
    purpose TEXT NOT NULL,
    requests INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    PRIMARY KEY (day, model, purpose)
) WITHOUT ROWID;
