"""Building slides, documents, spreadsheets and charts from a model's content."""
