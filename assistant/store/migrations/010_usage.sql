ALTER TABLE usage ADD COLUMN cached_tokens INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage ADD COLUMN cost REAL;
-- How many of the requests `cost` covers.
ALTER TABLE usage ADD COLUMN priced_requests INTEGER NOT NULL DEFAULT 0;
