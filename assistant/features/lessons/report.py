"""How things have been going, from the program's own records."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import mean, median
from typing import get_args

from msgspec import Struct

from assistant.errors import Kind
from assistant.features.lessons import experiences
from assistant.features.lessons.experiences import ToolRun, Topic
from assistant.features.lessons.learning import ENOUGH
from assistant.phrases import say
from assistant.store import outages
from assistant.text.markdown import escaped

_RATINGS = 40
_RECORDS = 2000
_RATINGS_FOR_A_TREND = 6
_ERROR_DAYS = 14
_SLOW_SECONDS = 5
_HEIGHTS = "▁▂▄▆█"


class ToolRecord(Struct, frozen=True):
    tool: str
    runs: int
    success: float
    median_seconds: float


class RecurringError(Struct, frozen=True):
    name: str
    """A tool or a service."""
    kind: Kind
    count: int
    error: str
    remedy: str

    def __str__(self) -> str:
        return say("lessons.report_error", name=self.name, count=self.count, error=self.error, remedy=self.remedy)


class Report(Struct, frozen=True):
    turns: int
    ratings: list[int]
    """The latest, the oldest first."""
    trend: float | None
    """The later half's mean rating less the earlier half's. None with too few ratings to tell."""
    complaints: dict[str, int]
    tools: list[ToolRecord]
    improvements: list[str]
    """The one that would have helped most often comes first."""


def build_report() -> Report:
    ratings, outcomes = experiences.ratings(_RATINGS), experiences.outcomes(_RECORDS)
    half = len(ratings) // 2
    trend = round(mean(ratings[half:]) - mean(ratings[:half]), 2) if len(ratings) >= _RATINGS_FOR_A_TREND else None
    complaints = Counter(each.topic for each in experiences.recent_feedback(_RECORDS) if each.sentiment == "negative")
    tools = _tool_records(experiences.tool_runs(_RECORDS))
    steps = [(each.count, str(each)) for each in recurring_errors()]
    steps += [(count, _answer_to(topic, count)) for topic, count in complaints.items() if count > 1]
    steps += [
        (each.runs // 2, say("lessons.report_slow_tool", tool=each.tool, seconds=each.median_seconds))
        for each in tools
        if each.runs >= ENOUGH and each.median_seconds > _SLOW_SECONDS
    ]
    if (setbacks := outcomes.count("retried") + outcomes.count("undone")) >= ENOUGH:
        steps.append((setbacks, say("lessons.report_setbacks", count=setbacks)))
    improvements = [step for _, step in sorted(steps, key=lambda each: -each[0])]
    return Report(len(outcomes), ratings, trend, dict(complaints.most_common(5)), tools, improvements)


def as_markdown(report: Report) -> str:
    return "\n\n".join(_sections(report))


def recurring_errors() -> list[RecurringError]:
    """Tools and services that have failed in the same way several times lately, the most frequent first."""
    since = time.time() - _ERROR_DAYS * 86_400
    errors: defaultdict[tuple[str, Kind], list[str]] = defaultdict(list)
    working = set()
    for run in experiences.tool_runs(_RECORDS, since):
        if run.status == "ok":
            working.add(run.tool)
        # What was missing has been set up if the tool has worked since.
        elif run.status == "error" and run.failure and not (run.failure == "missing_setup" and run.tool in working):
            errors[run.tool, run.failure].append(run.error)
    found = [(name, kind, len(texts), texts[0]) for (name, kind), texts in errors.items()]
    found += [(each.service, each.kind, each.failures, say("lessons.report_outage")) for each in outages.since(since)]
    return [
        RecurringError(name, kind, count, error, say(f"lessons.report_remedy_{kind}"))
        for name, kind, count, error in sorted(found, key=lambda each: -each[2])
        if count >= ENOUGH
    ]


def _tool_records(runs: list[ToolRun]) -> list[ToolRecord]:
    """A call that the user declined or stopped is no failure of the tool's."""
    by_tool = defaultdict(list)
    for run in runs:
        if run.status in ("ok", "error"):
            by_tool[run.tool].append(run)
    return [
        ToolRecord(
            tool,
            len(own),
            round(sum(run.status == "ok" for run in own) / len(own), 2),
            round(median(run.seconds for run in own), 3),
        )
        for tool, own in sorted(by_tool.items(), key=lambda item: -len(item[1]))
    ]


def _answer_to(topic: str, count: int) -> str:
    advice = say(f"lessons.report_advice_{topic if topic in ('accuracy', 'speed', 'tools', 'general') else 'manner'}")
    return say("lessons.report_complaint", topic=_topic_name(topic), count=count, advice=advice)


def _topic_name(topic: str) -> str:
    return say(f"lessons.report_topic_{topic if topic in get_args(Topic) else 'wording'}")


def _sections(report: Report) -> Iterator[str]:
    yield f"## {say('lessons.report_ratings')}"
    if ratings := report.ratings:
        chart = "".join(_HEIGHTS[rating - 1] for rating in ratings)
        yield say("lessons.report_chart", chart=chart, average=mean(ratings), count=len(ratings))
    if report.trend is None:
        yield say("lessons.report_too_few", count=len(ratings), turns=report.turns)
    else:
        yield say("lessons.report_trend", trend=report.trend)
    if report.complaints:
        yield f"## {say('lessons.report_complaints')}"
        yield "\n".join(f"- {_topic_name(topic)}: {count}" for topic, count in report.complaints.items())
    if report.tools:
        yield f"## {say('lessons.report_tools')}"
        rows = [f"| {escaped(t.tool)} | {t.runs} | {t.success:.0%} | {t.median_seconds:.2f} s |" for t in report.tools]
        yield "\n".join((say("lessons.report_tool_headings"), "| --- | --: | --: | --: |", *rows))
    yield f"## {say('lessons.report_improvements')}"
    steps = (f"{place}. {escaped(' '.join(step.split()))}" for place, step in enumerate(report.improvements, 1))
    yield "\n".join(steps) or say("lessons.report_nothing_to_improve")
