"""One background process for each home folder, which holds what is slow to load."""
