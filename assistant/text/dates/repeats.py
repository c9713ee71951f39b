"""Repeats, as the RRULE of RFC 5545."""

from datetime import UTC, date, datetime

from assistant.text.dates.hours import times_of_day
from assistant.text.dates.parts import Parts, Unreadable

WEEKDAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
FREQUENCIES = {
    "minute": "MINUTELY",
    "hour": "HOURLY",
    "day": "DAILY",
    "week": "WEEKLY",
    "month": "MONTHLY",
    "year": "YEARLY",
}

_SHORTEST_MONTH = 28


def rule_for(parts: Parts, first: date) -> str:
    if not parts.every:
        return ""
    by_month = parts.every in ("month", "year")
    if parts.holiday or parts.lunar or parts.zone or parts.length or parts.interval < 1:
        raise Unreadable
    if (parts.weekdays and by_month != bool(parts.nth)) or (parts.edge and parts.every != "month"):
        raise Unreadable
    # "Every Monday at midnight" falls on Tuesdays. No rule can say the day after, or before, a day of the month.
    overrun = next((each.days for each in times_of_day(parts)), 0)
    if (by_month and overrun) or (parts.shift and not parts.from_now):
        raise Unreadable
    weekdays = sorted((day + overrun) % 7 for day in parts.weekdays) or [first.weekday()]
    rule = {"FREQ": FREQUENCIES[parts.every], "INTERVAL": str(parts.interval) if parts.interval > 1 else ""}
    if parts.every == "year":
        rule["BYMONTH"] = str(first.month)
    if parts.every == "week" or parts.nth:
        rule["BYDAY"] = ",".join(f"{parts.nth or ''}{WEEKDAY_CODES[day]}" for day in weekdays)
    elif by_month and parts.edge == "end":
        rule["BYMONTHDAY"] = "-1"
    elif by_month and (day := parts.day or first.day) > _SHORTEST_MONTH:
        # On its own, the 31st would skip shorter months. This takes their last day.
        rule |= {"BYMONTHDAY": ",".join(map(str, range(_SHORTEST_MONTH, day + 1))), "BYSETPOS": "-1"}
    elif by_month:
        rule["BYMONTHDAY"] = str(day)
    return ";".join(f"{name}={value}" for name, value in rule.items() if value)


def fields_of(rule: str) -> dict[str, str]:
    return dict(field.split("=") for field in rule.split(";"))


def next_occurrence(rule: str, first: datetime, after: datetime) -> datetime:
    """Days and longer keep to the wall clock of `first` through daylight saving; hours and minutes are elapsed time."""
    fields = fields_of(rule)
    if seconds := {"MINUTELY": 60, "HOURLY": 3600}.get(fields["FREQ"], 0) * int(fields.get("INTERVAL", 1)):
        passed = max((after.timestamp() - first.timestamp()) // seconds + 1, 0)
        return datetime.fromtimestamp(first.timestamp() + passed * seconds, first.tzinfo)
    from dateutil.rrule import rrulestr

    following = rrulestr(rule, dtstart=first).after(after.astimezone(UTC))
    assert following, "These rules have no end."
    return datetime.fromtimestamp(following.timestamp(), first.tzinfo)
