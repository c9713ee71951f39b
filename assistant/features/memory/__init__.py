"""What the assistant knows of its user: learning facts, recalling and forgetting them."""
