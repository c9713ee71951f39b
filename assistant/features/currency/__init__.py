"""Currencies: their names, and rates between them."""
