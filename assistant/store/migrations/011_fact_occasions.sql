-- When a diet or a limit of health matters, such as "meals, recipes". A request for dinner does not resemble the fact.
ALTER TABLE memories ADD COLUMN matters_for TEXT NOT NULL DEFAULT '';
CREATE INDEX memories_that_matter ON memories (created) WHERE kind = 'fact' AND matters_for != '';
