"""Sharing the sights out over the days. The model says which suit; code groups those that lie close together."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.features.plans.store import Stop
from assistant.features.plans.trips.budget import kilometres
from assistant.features.plans.trips.guide import Guide, Sight
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.text.dates.written_out import spell_day
from assistant.text.markdown import escaped, link

_SIGHTS_A_DAY = 3


class Day(Struct, frozen=True):
    day: date
    activities: list[str]
    """As plain text, for a calendar."""
    place: str = ""


class Names(Struct):
    names: Annotated[list[Annotated[str, Meta(max_length=120)]], Meta(max_length=40)]


_BERGEN = "Bryggen; KODE Art Museum; Mount Fløyen; Bergen Aquarium; May Jazz Festival"
_CHOICES = (
    (f"{_BERGEN}\nWhich are indoors?", Names(["KODE Art Museum", "Bergen Aquarium"])),
    (f"{_BERGEN}\nThe traveller: loves hiking\nWhich do they say that they dislike?", Names([])),
)
_ATHENS = Names(["Acropolis", "Plaka", "Ancient Agora", "Benaki Museum", "Mount Lycabettus", "Monastiraki Market"])


def stays(stops: Sequence[Stop], start: date) -> Iterator[tuple[Stop, date, date]]:
    """Each stop with its first and last day."""
    for stop in stops:
        yield stop, start, start + timedelta(stop.days - 1)
        start += timedelta(stop.days)


def itinerary(
    turn: Turn, stops: Sequence[Stop], start: date, tastes: Sequence[str], guides: Mapping[str, Guide], wet: set[date]
) -> tuple[list[Day], str]:
    """The days as records, and as Markdown with a link for each sight."""
    days: list[Day] = []
    lines: list[str] = []
    visited: set[Sight] = set()
    end = start + timedelta(sum(stop.days for stop in stops) - 1)
    for stop, first, _ in stays(stops, start):
        dates = [first + timedelta(number) for number in range(stop.days)]
        # Arriving and leaving take most of a day.
        room = {day: (1 if stop.days > 2 else 2) if day in (first, end) else _SIGHTS_A_DAY for day in dates}
        wanted = sum(room.values())
        suited = _suited(turn, stop.place, guides.get(stop.place), tastes, wanted)
        sights = [each for each in suited if each not in visited][:wanted]
        visited.update(sights)
        indoors = _those(turn, sights, "Which are indoors?") if wet & set(dates) else []
        arrival = say("plans.trip_arrive" if first == start else "plans.trip_move", place=stop.place)
        for day, visits in arrange(sights, room, wet, indoors).items():
            opening, closing = [arrival] * (day == first), [say("plans.trip_leave")] * (day == end)
            if not (visits or opening or closing):
                opening = [say("plans.trip_free_day")]
            days.append(Day(day, [*opening, *(each.name for each in visits), *closing], stop.place))
            title = say("plans.trip_day", number=len(days), day=spell_day(day, year=False))
            remarks = [escaped(stop.place)] * (len(stops) > 1) + [say("plans.trip_rain_likely")] * (day in wet)
            lines.append(" · ".join((f"- **{title}**", *remarks)))
            lines += [f"  - {line}" for line in (*map(escaped, opening), *map(_entry, visits), *closing)]
    checked = all(stop.place in guides and guides[stop.place].sights for stop in stops)
    return days, "\n".join((*lines, "", say("plans.trip_opening_hours" if checked else "plans.trip_sights_unchecked")))


def arrange(
    sights: Sequence[Sight], room: Mapping[date, int], wet: Collection[date], indoors: Collection[Sight]
) -> dict[date, list[Sight]]:
    """Full days are filled first, and wet ones with indoor sights. A day has the best that is left, and its nearest."""
    by_room = sorted(room, key=lambda day: -room[day])
    turns = [day for number in range(_SIGHTS_A_DAY) for day in by_room if room[day] > number]
    places = sorted(turns, key=lambda day: room[day] == 1)[: len(sights)]
    waiting = list(sights)
    arranged: dict[date, list[Sight]] = {day: [] for day in room}
    for day in sorted(places, key=lambda day: (day not in wet, by_room.index(day))):
        sheltered = [each for each in waiting if day in wet and each in indoors]
        chosen = min(sheltered or waiting, key=partial(_distance, arranged[day]))
        waiting.remove(chosen)
        arranged[day].append(chosen)
    return arranged


def _distance(visited: Sequence[Sight], sight: Sight) -> float:
    if not visited:
        return 0
    start, end = visited[-1].position, sight.position
    return kilometres(start, end) if start and end else math.inf


def _suited(turn: Turn, place: str, guide: Guide | None, tastes: Sequence[str], wanted: int) -> list[Sight]:
    """The guide's sights, or else those that the model remembers, with what the traveller likes first."""
    sights = list(guide.sights) if guide and guide.sights else _well_known(turn, place)
    if guide and len(sights) < wanted:
        question = "Which can a visitor do on any ordinary day? Leave out festivals, events and sports teams."
        sights += _those(turn, guide.activities, question)
    if not tastes:
        return sights
    traveller = f"The traveller: {'; '.join(tastes)}\n"
    liked = _those(turn, sights, f"{traveller}Which do they say that they like?")
    disliked = _those(turn, sights, f"{traveller}Which do they say that they dislike?")
    return liked + [each for each in sights if each not in liked and each not in disliked]


def _well_known(turn: Turn, place: str) -> list[Sight]:
    examples = [("Athens", _ATHENS)]
    known = structured(turn, Names, prompt("plans.trip_known_sights"), place, purpose="plan", examples=examples)
    return [Sight(name) for name in dict.fromkeys(known.names) if name.strip()]


def _those(turn: Turn, sights: Sequence[Sight], question: str) -> list[Sight]:
    if not sights:
        return []
    asked = f"{'; '.join(each.name for each in sights)}\n{question}"
    chosen = structured(turn, Names, prompt("plans.trip_choose"), asked, purpose="plan", examples=_CHOICES)
    return [each for each in sights if each.name in chosen.names]


def _entry(sight: Sight) -> str:
    name = link(sight.name, sight.url) if sight.url else escaped(sight.name)
    return f"{name}: {escaped(sight.about)}" if sight.about else name
