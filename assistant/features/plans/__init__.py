"""Plans: a model drafts or fills in, and code checks, runs, revises and shows."""
