"""Calendars that other programs keep, which are only ever read."""
