"""The day as a whole: events, reminders, steps of plans and the weather."""
