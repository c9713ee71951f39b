-- Facts about the user, and passages imported from elsewhere.
CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name NOT NULL, -- The id that the user sees. It has no type, so that an imported number stays one.
    kind TEXT NOT NULL, -- 'fact', 'passage', or 'superseded' for a fact that a newer one replaced.
    text TEXT NOT NULL,
    time TEXT NOT NULL, -- ISO 8601, as it was given.
    created REAL NOT NULL,
    speaker TEXT,
    conversation,
    topic TEXT NOT NULL
);
CREATE INDEX memories_by_name ON memories (CAST(name AS TEXT));
CREATE INDEX memories_by_kind ON memories (kind, created);
CREATE INDEX memories_by_topic ON memories (topic, created) WHERE kind = 'fact';
CREATE INDEX memories_by_conversation ON memories (conversation, id) WHERE conversation IS NOT NULL;
CREATE INDEX memories_by_speaker ON memories (speaker COLLATE NOCASE) WHERE speaker IS NOT NULL;
CREATE INDEX messages_by_time ON messages (created);

-- One word index and one vector index serve messages and memories alike. A passage's key is a message's id, or minus a
-- memory's id.
CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key INTEGER NOT NULL UNIQUE,
    is_fact INTEGER NOT NULL,
    vector BLOB NOT NULL
);
CREATE TABLE awaiting_vectors (key INTEGER PRIMARY KEY);
INSERT INTO awaiting_vectors SELECT id FROM messages WHERE role != 'tool' AND text != '';

CREATE TRIGGER new_message_awaits_vector AFTER INSERT ON messages WHEN new.role != 'tool' AND new.text != '' BEGIN
    INSERT INTO awaiting_vectors VALUES (new.id);
END;
CREATE TRIGGER changed_message_awaits_vector AFTER UPDATE OF text ON messages
WHEN new.role != 'tool' AND new.text != old.text BEGIN
    DELETE FROM vectors WHERE key = old.id;
    INSERT OR IGNORE INTO awaiting_vectors VALUES (new.id);
END;
CREATE TRIGGER vectors_go_with_messages AFTER DELETE ON messages BEGIN
    DELETE FROM vectors WHERE key = old.id;
    DELETE FROM awaiting_vectors WHERE key = old.id;
END;
CREATE TRIGGER new_memory_awaits_vector AFTER INSERT ON memories BEGIN
    INSERT INTO awaiting_vectors VALUES (-new.id);
END;
CREATE TRIGGER indexes_go_with_memories AFTER DELETE ON memories BEGIN
    DELETE FROM message_words WHERE rowid = -old.id;
    DELETE FROM vectors WHERE key = -old.id;
    DELETE FROM awaiting_vectors WHERE key = -old.id;
END;

-- What a conversation held up to and including the message `through`.
CREATE TABLE summaries (
    conversation TEXT PRIMARY KEY,
    through INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    text TEXT NOT NULL
);
CREATE INDEX summaries_by_message ON summaries (through);

CREATE INDEX untrusted_messages ON messages (conversation, id)
    WHERE origin = 'outside' OR json_type(detail, '$.attachments') IS NOT NULL;

-- Counts the times that something was forgotten, so that other processes know to drop what they hold.
CREATE TABLE erasures (count INTEGER NOT NULL);
INSERT INTO erasures VALUES (0);
