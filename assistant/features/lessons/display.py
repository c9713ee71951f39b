"""Taking feedback and showing lessons, for both the chat and the command line."""

from collections.abc import Iterator, Sequence
from statistics import mean

from assistant.coordinator import Coordinator
from assistant.core.events import Notice
from assistant.errors import Failure
from assistant.features.lessons import store as lessons
from assistant.features.lessons.experiences import Experience
from assistant.features.lessons.feedback import Heard, give_feedback
from assistant.features.lessons.forgetting import find_lessons, forget_lessons
from assistant.features.lessons.interpreting import study_feedback
from assistant.features.lessons.lessons import described
from assistant.features.lessons.report import Report, topic_name
from assistant.features.lessons.store import Lesson
from assistant.phrases import say
from assistant.terminal.output import confirm, print_markdown, print_notice, print_table, print_text
from assistant.text.markdown import escaped

_HEIGHTS = "▁▂▄▆█"


def take_feedback(coordinator: Coordinator, about: Experience | None, text: str, rating: int | None) -> Heard:
    """The model is asked only about a comment that code could not read, and the comment is stored whatever it says."""
    coordinator.listen_to(text)
    with coordinator.turn() as turn:
        heard = give_feedback(turn, about, text, rating)
        try:
            if about and not heard.lessons:
                heard.lessons.extend(filter(None, [study_feedback(turn, heard.feedback)]))
        except Failure as failure:
            turn.emit(Notice(say("lessons.not_studied", reason=failure), warning=True))
    if not heard.lessons:
        turn.emit(Notice(say("lessons.noted" if about else "lessons.noted_in_general")))
    return heard


def print_lessons(found: Sequence[Lesson]) -> None:
    rows = [
        (
            each.id,
            described(each)
            if each.status == "active"
            else say(f"lessons.status_{each.status}", lesson=described(each)),
            say(f"lessons.from_{each.source}"),
            "; ".join(dict.fromkeys(evidence.text for evidence in lessons.evidence_for(each.id))),
        )
        for each in found
    ]
    headings = ("ID", say("lessons.lesson"), say("lessons.source"), say("lessons.evidence"))
    print_table(headings, rows, empty=say("lessons.none"))


def forget_matching(id_or_words: str, *, yes: bool) -> None:
    found = find_lessons(id_or_words)
    if not yes:
        print_notice("\n".join(f"{each.id}  {described(each)}" for each in found))
    if not confirm(say("lessons.confirm_forget"), yes):
        return print_notice(say("lessons.kept"))
    forget_lessons(found)
    return print_text("\n".join(say("lessons.forgotten", lesson=described(each)) for each in found))


def print_report(report: Report) -> None:
    print_markdown("\n\n".join(_sections(report)))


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
        yield "\n".join(f"- {topic_name(topic)}: {count}" for topic, count in report.complaints.items())
    if report.tools:
        yield f"## {say('lessons.report_tools')}"
        rows = [f"| {escaped(t.tool)} | {t.runs} | {t.success:.0%} | {t.median_seconds:.2f} s |" for t in report.tools]
        yield "\n".join((say("lessons.report_tool_headings"), "| --- | --: | --: | --: |", *rows))
    yield f"## {say('lessons.report_improvements')}"
    steps = (f"{place}. {escaped(' '.join(step.split()))}" for place, step in enumerate(report.improvements, 1))
    yield "\n".join(steps) or say("lessons.report_nothing_to_improve")
