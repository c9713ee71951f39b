"""An attached calendar reaches the model as its coming events, with the repeats worked out."""

from datetime import timedelta
from pathlib import Path

from assistant.core.turn import Turn
from assistant.features.calendars.events import calendar_text, components, contents_of, read_file, values

SUFFIXES = (".ics",)
KIND = "calendar"

_SPANS = (timedelta(14), timedelta(400), timedelta(-3650))
_FEW_EVENTS = 3
_MOST_LINES = 100


def describe(turn: Turn, path: Path, name: str) -> str:
    return _overview(turn, name, read_file(path))


def describe_piped(turn: Turn, name: str, text: str) -> str:
    if not text[:100].lstrip().upper().startswith("BEGIN:VCALENDAR"):
        return ""
    from assistant.features.calendars import reading

    text = calendar_text(name, text.encode())
    reading.PIPED[turn.conversation] = contents_of([text])
    return _overview(turn, name, text)


def _overview(turn: Turn, name: str, text: str) -> str:
    from assistant.core.budget import clip, tokens
    from assistant.features.calendars import reading
    from assistant.features.files.passages import room_for
    from assistant.prompts import prompt
    from assistant.text.dates.written_out import spell_day

    calendar, now = reading.Calendar(name, contents_of([text])), turn.now()
    if not calendar.contents.series:  # It may hold tasks, which read well enough as text.
        return ""
    room = room_for(turn.model)
    for span in _SPANS:
        first, last = sorted((now.date(), now.date() + span))
        if (found := reading.between([calendar], first, last, now.tzinfo)).events:
            break
    lines: list[str] = []
    for event in found.events[-_MOST_LINES:] if last == now.date() else found.events[:_MOST_LINES]:
        if (room := room - tokens(event.line())) < 0:
            break
        lines.append(event.line())
    if len(lines) < len(found.events):
        lines.append("...")
    if len(calendar.contents.series) <= _FEW_EVENTS and room > 0:  # An invitation is attached for its details.
        details = values("(?:DESCRIPTION|ORGANIZER|ATTENDEE|URL)", "".join(components("VEVENT", text)))
        lines.append(clip("\n".join(details).replace("\\n", "\n"), room))
    events = "\n".join((*lines, *found.warnings))
    return prompt("calendars.overview", first=spell_day(first), last=spell_day(last), zone=now.tzinfo, events=events)
