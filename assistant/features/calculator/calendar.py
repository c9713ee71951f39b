"""Questions such as "today + 45 days", "days until 1 March" and "距离春节还有多少天"."""

import re
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from assistant.errors import BadArguments
from assistant.phrases import say
from assistant.text.dates.reading import When, read_when
from assistant.text.dates.written_out import spell_day, spell_moment

_UNITS = {
    "minute": "分钟",
    "hour": "小时",
    "working day": "工作日",
    "day": "天",
    "week": "周",
    "month": "月",
    "year": "年",
}
_COUNT = (
    r"(?:how many |number of )?(?P<unit>minute|hour|(?:business|working|work) ?day|day|week|month|year|time|how long)s?"
    r"(?: are there| is it| are left| left| has it been| have passed| are)?"
)
_COUNT_ZH = r"(?:还有|还剩|有|相差|相隔|过去?了|已经)*(?:多少|几)个?(?P<unit>分钟|小时|工作日|天|周|月|年)了?"
_DISTANCES = (
    rf"{_COUNT} (?:between|from) (?P<start>.+?) (?:and|to|until) (?P<end>.+)",
    rf"{_COUNT} (?:until|till|to|before) (?P<end>.+)",
    rf"{_COUNT} (?:since|ago was) (?P<start>.+)",
    rf"从?(?P<start>.+?)(?:到|至|和|距离?)(?P<end>.+?)(?:之间)?{_COUNT_ZH}",
    rf"(?:距离?|离|到)?(?P<end>.+?){_COUNT_ZH}",
    r"(?P<end>.+) (?:-|minus) (?P<start>.+?)(?: in (?P<unit>minute|hour|day|week|month|year)s)?",
)
_STEP = re.compile(r"(.+?) ?(\+|-|plus|minus|加上?|减去?) ?([\d.]+ ?[^-+\d.]+(?:\d+ ?[^-+\d.]+)*)")
_ASKING = re.compile(
    r"^(?:(?:what|which) )?(?:day(?: of the week)?|date|weekday)(?: is it| will it be| is| was| of| for)+ |^when is "
    r"|[是的]?(?:星期几|周几|几月几[号日]|几号|哪一?天|日期|什么时候)$"
)


def about_dates(question: str, now: datetime) -> str | None:
    """The answer as a sentence, or None if the question's dates cannot be read."""
    question = _ASKING.sub("", question.lower())
    try:
        for form in _DISTANCES:
            if (found := re.fullmatch(form, question)) and not (form is _DISTANCES[-1] and _STEP.fullmatch(question)):
                return _distance(found.groupdict(), now)
        when = _stepped(question, now)
    except BadArguments:
        return None
    if when.rule or when.last_day != when.day:
        return None
    return say("calculator.date", question=question, answer=_spelt(when.start, when.timed))


def _stepped(question: str, now: datetime) -> When:
    if not (found := _STEP.fullmatch(question)):
        return read_when(question, now)
    start = _stepped(found[1], now)
    side = "from now" if found[2] in ("+", "plus") or found[2].startswith("加") else "ago"
    moved = read_when(f"{found[3]} {side}", start.start)
    if moved.timed or not start.timed:
        return moved
    return When(datetime.combine(moved.day, start.start.timetz()), True, moved.day)


def _distance(asked: dict[str, str | None], now: datetime) -> str:
    start = read_when(asked.get("start") or "now", now, back=not asked.get("end"))
    # "From 1 March to 1 June" ends in the June after that March.
    end = read_when(asked.get("end") or "now", now)
    if asked.get("start") and asked.get("end") and start.day > end.day:
        start = read_when(asked["start"] or "", now, back=True)
    word = asked["unit"] or ""
    unit = next(
        (name for name, chinese in _UNITS.items() if word in (name, chinese)),
        "working day" if word.endswith("day") else "",
    )
    by_clock = unit in ("minute", "hour") or (not unit and start.timed and end.timed)
    first, last = sorted((start, end), key=lambda when: when.start.timestamp())
    if by_clock:
        minutes = round((last.start.timestamp() - first.start.timestamp()) / 60)
        amounts = (
            {"minute": minutes} if unit == "minute" else dict(zip(("hour", "minute"), divmod(minutes, 60), strict=True))
        )
    else:
        amounts = _in_calendar_units(unit, first.day, last.day)
    counted = [_counted(name, count) for name, count in amounts.items() if count] or [_counted(next(iter(amounts)), 0)]
    return say(
        "calculator.distance_back" if start.day > end.day else "calculator.distance",
        first=_spelt(first.start, by_clock),
        last=_spelt(last.start, by_clock),
        distance=say("calculator.comma").join(counted),
    )


def _in_calendar_units(unit: str, first: date, last: date) -> dict[str, int]:
    days, gap = (last - first).days, relativedelta(last, first)
    match unit:
        case "working day":
            weeks, rest = divmod(days, 7)
            return {unit: 5 * weeks + sum((first + timedelta(step + 1)).weekday() < 5 for step in range(rest))}
        case "week":
            return {"week": days // 7, "day": days % 7}
        case "month":
            return {"month": 12 * gap.years + gap.months, "day": gap.days}
        case "year":
            return {"year": gap.years, "month": gap.months, "day": gap.days}
    return {"day": days}


def _counted(unit: str, count: int) -> str:
    name = say("calculator.units").split(",")[list(_UNITS).index(unit)]
    return say("calculator.one" if count == 1 else "calculator.many", count=count, unit=name)


def _spelt(moment: datetime, timed: bool) -> str:
    return spell_moment(moment) if timed else spell_day(moment)
