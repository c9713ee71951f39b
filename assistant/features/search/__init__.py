"""Searching inside the files of a folder, by words and by meaning."""
