"""Sharing the sights out over the days."""

from datetime import date, timedelta

from msgspec import Struct

from assistant.features.plans.trips.climate import Outlook
from assistant.features.plans.trips.guide import Guide
from assistant.features.plans.trips.sights import Sight
from assistant.phrases import say
from assistant.text.dates.written_out import spell_day
from assistant.text.markdown import escaped


class Day(Struct, frozen=True):
    day: date
    activities: list[str]
    """As plain text, for a calendar."""


def arrange(sights: list[Sight], start: date, days: int, outlook: Outlook | None) -> list[list[Sight]]:
    """The best sights go on full days, and indoor ones on wet days. A day of travel has one at most."""
    full = list(range(1, days - 1)) if days > 2 else list(range(days))
    travelling = [0, days - 1] if days > 2 else []
    places = [*full, *full, *travelling, *full][: len(sights)]
    waiting = sights[: len(places)]
    arranged: list[list[Sight]] = [[] for _ in range(days)]
    wet = [number for number in full if outlook and start + timedelta(number) in outlook.wet_days]
    for number in dict.fromkeys([*wet, *full, *travelling]):
        preferred = sorted(waiting, key=lambda sight: number in wet and not sight.indoors)
        arranged[number] = preferred[: places.count(number)]
        waiting = [sight for sight in waiting if sight not in arranged[number]]
    return arranged


def describe(
    arranged: list[list[Sight]], start: date, guide: Guide | None, outlook: Outlook | None
) -> tuple[list[Day], str]:
    """The days as records, and as Markdown with a link for each sight."""
    days, lines = [], []
    for number, sights in enumerate(arranged):
        day = start + timedelta(number)
        opening = [say("plans.trip_arrive")] if number == 0 and len(arranged) > 1 else []
        closing = [say("plans.trip_leave")] if number == len(arranged) - 1 else []
        if not (sights or opening or closing):
            opening = [say("plans.trip_free_day")]
        days.append(Day(day, [*opening, *(sight.name for sight in sights), *closing]))
        title = say("plans.trip_day", number=number + 1, day=spell_day(day, year=False))
        wet = f" · {say('plans.trip_rain_likely')}" if outlook and day in outlook.wet_days else ""
        lines.append(f"- **{title}**{wet}")
        lines += [f"  - {line}" for line in (*opening, *(_entry(sight, guide) for sight in sights), *closing)]
    return days, "\n".join(lines)


def _entry(sight: Sight, guide: Guide | None) -> str:
    name = guide.link(sight.name, sight.section) if guide and guide.sights else escaped(sight.name)
    return f"{name}: {escaped(sight.about)}" if sight.about else name
