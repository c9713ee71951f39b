CREATE TABLE lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL,
    source TEXT NOT NULL,
    subject TEXT NOT NULL, -- What it settles, where code can tell, and
    value TEXT NOT NULL, -- what it settles on.
    scope TEXT NOT NULL, -- The topic or the request that it is for. Empty for always.
    status TEXT NOT NULL DEFAULT 'active',
    vector BLOB, -- The scope's embedding.
    created REAL NOT NULL
);
CREATE INDEX lessons_in_force ON lessons (status, scope, subject);

CREATE VIRTUAL TABLE lesson_words USING fts5 (scope, text, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TRIGGER lesson_words_go_with_lessons AFTER DELETE ON lessons BEGIN
    DELETE FROM lesson_words WHERE rowid = old.id;
END;

CREATE TABLE evidence (
    lesson INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    text TEXT NOT NULL,
    message INTEGER REFERENCES messages ON DELETE SET NULL, -- The message that the text is a sentence of.
    feedback INTEGER REFERENCES feedback ON DELETE SET NULL
);
CREATE INDEX evidence_by_lesson ON evidence (lesson);
CREATE INDEX evidence_by_message ON evidence (message);
CREATE INDEX evidence_by_feedback ON evidence (feedback);

-- A turn or a plan's step. A turn's request is its message, and is not copied here.
CREATE TABLE experiences (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL,
    message INTEGER REFERENCES messages ON DELETE CASCADE,
    plan INTEGER REFERENCES plans ON DELETE CASCADE,
    step TEXT NOT NULL,
    model TEXT NOT NULL,
    seconds REAL NOT NULL,
    outcome TEXT NOT NULL,
    rating INTEGER,
    spent INTEGER NOT NULL DEFAULT 0, -- It has made a lesson, and will not make another once that is forgotten.
    created REAL NOT NULL
);
CREATE INDEX experiences_by_conversation ON experiences (conversation, id);
CREATE INDEX experiences_by_message ON experiences (message);
CREATE INDEX experiences_by_plan ON experiences (plan);
CREATE INDEX experiences_rated ON experiences (id) WHERE rating IS NOT NULL;

CREATE TABLE tool_runs (
    experience INTEGER NOT NULL REFERENCES experiences ON DELETE CASCADE,
    tool TEXT NOT NULL,
    status TEXT NOT NULL,
    failure TEXT,
    error TEXT NOT NULL,
    seconds REAL NOT NULL
);
CREATE INDEX tool_runs_by_experience ON tool_runs (experience);

CREATE TABLE lesson_uses (
    experience INTEGER NOT NULL REFERENCES experiences ON DELETE CASCADE,
    lesson INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    PRIMARY KEY (experience, lesson)
) WITHOUT ROWID;
CREATE INDEX lesson_uses_by_lesson ON lesson_uses (lesson);

CREATE TABLE feedback (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    experience INTEGER REFERENCES experiences ON DELETE CASCADE,
    message INTEGER REFERENCES messages ON DELETE CASCADE, -- Set when it was said in plain talk.
    text TEXT NOT NULL,
    rating INTEGER,
    sentiment TEXT NOT NULL,
    topic TEXT NOT NULL,
    wish TEXT NOT NULL, -- What it asked of that one answer, where code can tell.
    created REAL NOT NULL
);
CREATE INDEX feedback_by_experience ON feedback (experience);
CREATE INDEX feedback_by_message ON feedback (message);

CREATE TABLE outages (
    service TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    failures INTEGER NOT NULL, -- In a row.
    updated REAL NOT NULL
) WITHOUT ROWID;
