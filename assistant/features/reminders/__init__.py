"""Reminders: setting, finding, delivering and exporting them."""
