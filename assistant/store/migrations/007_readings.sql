-- A model reads facts and lessons out of messages, and says which earlier ones they replace.
ALTER TABLE memories ADD COLUMN home TEXT NOT NULL DEFAULT ''; -- The city, in a fact that says where the user lives.
ALTER TABLE memories ADD COLUMN replaced_by INTEGER;
ALTER TABLE lessons ADD COLUMN replaced_by INTEGER;
ALTER TABLE feedback DROP COLUMN wish;

-- Facts on the topic 'home' had one of a few forms. The city follows the opening and ends at the next phrase.
UPDATE memories SET home = coalesce((
    SELECT ltrim(substr(text, instr(lower(text), value) + length(value)), '了')
    FROM json_each(iif(text LIKE '%moved %' OR text LIKE '%relocated %', '[" to "]',
        '[" in ", " is ", "搬家到", "搬到", "搬去", "住在", "居在", "家在", "住"]'))
    WHERE instr(lower(text), value)
), '') WHERE topic = 'home';
UPDATE memories SET home = trim(substr(home, 1, coalesce((
    SELECT min(instr(lower(home) || ' ', value)) - 1
    FROM json_each('[" with ", " since ", " for ", " now ", " and ", " but ", " because ", " last ", " this ",'
        || '" recently ", " these ", " at ", " in ", " on ", " near ", " between ", "(", ";", "!", "了", "啦"]')
    WHERE instr(lower(home) || ' ', value)
), length(home))), ' .,。') WHERE home != '';
DROP INDEX memories_by_topic;
ALTER TABLE memories DROP COLUMN topic;
CREATE INDEX memories_with_home ON memories (created) WHERE kind = 'fact' AND home != '';

-- Facts given by command, which no model has read yet.
CREATE TABLE unread_facts (fact INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE);

-- The user's messages that only ask or order, and so are not recalled unasked.
CREATE TABLE requests (message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);
INSERT INTO requests SELECT id FROM messages WHERE role = 'user'
    AND (instr(text, '?') OR instr(text, '？') OR EXISTS (SELECT 1 FROM evidence WHERE message = messages.id));

-- One job now does the work of two.
UPDATE jobs SET task = 'read' WHERE task IN ('facts', 'lesson');

-- Messages that were taken back. What was made from them still goes with their conversation.
CREATE TABLE rewound (message INTEGER PRIMARY KEY, conversation TEXT NOT NULL);

INSERT OR IGNORE INTO derivations SELECT 'lesson', lesson, 'feedback', feedback FROM evidence WHERE feedback IS NOT NULL;
CREATE TRIGGER evidence_goes_with_feedback BEFORE DELETE ON feedback BEGIN
    DELETE FROM evidence WHERE feedback = old.id;
END;
CREATE TRIGGER evidence_goes_with_messages BEFORE DELETE ON messages BEGIN
    DELETE FROM evidence WHERE message = old.id;
END;
CREATE TRIGGER outcomes_go_with_lessons AFTER DELETE ON lessons WHEN old.source = 'decision' AND old.status = 'active'
BEGIN
    UPDATE decisions SET outcome = '' WHERE id = old.value;
END;

-- These would send requests that merely resemble an earlier one off the machine.
UPDATE lessons SET status = 'retired'
    WHERE status = 'active' AND subject = 'tool' AND (value IN ('web_search', 'read_url') OR instr(value, '__'));
