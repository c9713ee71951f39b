"""The weather: what services report, and how it is put into words."""
