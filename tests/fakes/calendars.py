"""Calendar files, written as small as the format allows."""

from itertools import count

_uids = count()


def event(title, start, end="", *more, uid=None):
    """`start` and `end` are what follows the property's name, such as ":20270325T090000Z"."""
    times = [f"DTSTART{start}", *([f"DTEND{end}"] if end else [])]
    return ["BEGIN:VEVENT", f"UID:{uid or next(_uids)}", f"SUMMARY:{title}", *times, *more, "END:VEVENT"]


def calendar(*components):
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", *(line for each in components for line in each), "END:VCALENDAR"]
    return "".join(f"{line}\r\n" for line in lines).encode()
