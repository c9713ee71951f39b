"""Messages, tools, approvals and the loop. Knows no storage and no screen."""
