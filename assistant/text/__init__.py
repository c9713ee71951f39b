"""Dates, numbers, places, sentences and documents, as people write them."""
