"""Decisions: the model scores the options, and code compares figures, ranks and says how firm the result is."""
