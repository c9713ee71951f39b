"""The times of day that a phrase's parts could mean."""

from datetime import timedelta

from assistant.text.dates.parts import Parts

_USUAL_HOURS = {"dawn": 6, "morning": 9, "noon": 12, "afternoon": 15, "evening": 19, "night": 21, "midnight": 24}
_FIRST_WAKING_HOUR = 7


def times_of_day(parts: Parts) -> list[timedelta]:
    """Likeliest first, as distances on the wall clock from the midnight that starts the day."""
    hour, daypart = parts.hour, parts.daypart
    if hour is None:
        if daypart:
            return [timedelta(hours=_USUAL_HOURS[daypart])]
        ends_a_day = parts.within == "day" or parts.days_ahead is not None or parts.weekdays or parts.day
        return [timedelta(hours=23, minutes=59)] if parts.edge == "end" and ends_a_day else []
    early = hour % 12
    may_be_today = parts.days_ahead == 0 or parts.says_only("hour", "minute", "half", "daypart", "zone")
    if daypart in ("night", "midnight") and early < 6 and hour <= 12 and parts.half != "pm":
        # The small hours of a night fall on the next date, unless that night is already under way.
        hours = [early, early + 24] if may_be_today else [early + 24]
    elif parts.half == "24" and not (0 < hour < 12 and daypart in ("afternoon", "evening", "night")):
        hours = [hour]
    elif parts.half in ("am", "pm"):
        hours = [early + 12 if parts.half == "pm" else early]
    elif daypart == "morning" and hour == 12:
        hours = [12]
    elif daypart:
        hours = [early if daypart in ("dawn", "morning") or (daypart == "noon" and early > 9) else early + 12]
    elif early < _FIRST_WAKING_HOUR:
        hours = [early + 12]
    else:
        hours = [early, early + 12] if may_be_today else [early]
    return [timedelta(hours=each, minutes=parts.minute) for each in hours]
