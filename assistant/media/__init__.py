"""Documents, pictures and speech, in and out."""
