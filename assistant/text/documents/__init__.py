"""Reading each kind of document as its own program shows it."""
