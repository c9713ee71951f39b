"""Context, plans, decisions, specialists and lessons, built from the loop and structured answers."""
