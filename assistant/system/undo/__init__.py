"""Taking back what an action did to files."""
