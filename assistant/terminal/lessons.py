"""Taking feedback and showing lessons, for both the chat and the command line."""

from collections.abc import Iterator, Sequence
from statistics import mean

from assistant.coordinator import Coordinator
from assistant.core.events import Notice
from assistant.core.markdown import escaped
from assistant.errors import Failure
from assistant.phrases import say
from assistant.reasoning.learning.feedback import Heard, give_feedback
from assistant.reasoning.learning.forgetting import find_lessons, forget_lessons
from assistant.reasoning.learning.interpreting import study_feedback
from assistant.reasoning.learning.lessons import described
from assistant.reasoning.learning.report import Report, topic_name
from assistant.store import lessons
from assistant.store.experiences import Experience
from assistant.store.lessons import Lesson
from assistant.terminal.output import confirm, print_markdown, print_notice, print_table, print_text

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
            turn.emit(Notice(say("learning.not_studied", reason=failure), warning=True))
    if not heard.lessons:
        turn.emit(Notice(say("learning.noted" if about else "learning.noted_in_general")))
    return heard


def print_lessons(found: Sequence[Lesson]) -> None:
    rows = [
        (
            each.id,
            described(each)
            if each.status == "active"
            else say(f"learning.status_{each.status}", lesson=described(each)),
            say(f"learning.from_{each.source}"),
            "; ".join(dict.fromkeys(evidence.text for evidence in lessons.evidence_for(each.id))),
        )
        for each in found
    ]
    headings = ("ID", say("learning.lesson"), say("learning.source"), say("learning.evidence"))
    print_table(headings, rows, empty=say("learning.none"))


def forget_matching(id_or_words: str, *, yes: bool) -> None:
    found = find_lessons(id_or_words)
    if not yes:
        print_notice("\n".join(f"{each.id}  {described(each)}" for each in found))
    if not confirm(say("learning.confirm_forget"), yes):
        return print_notice(say("learning.kept"))
    forget_lessons(found)
    return print_text("\n".join(say("learning.forgotten", lesson=described(each)) for each in found))


def print_report(report: Report) -> None:
    print_markdown("\n\n".join(_sections(report)))


def _sections(report: Report) -> Iterator[str]:
    yield f"## {say('report.ratings')}"
    if ratings := report.ratings:
        chart = "".join(_HEIGHTS[rating - 1] for rating in ratings)
        yield say("report.chart", chart=chart, average=mean(ratings), count=len(ratings))
    if report.trend is None:
        yield say("report.too_few", count=len(ratings), turns=report.turns)
    else:
        yield say("report.trend", trend=report.trend)
    if report.complaints:
        yield f"## {say('report.complaints')}"
        yield "\n".join(f"- {topic_name(topic)}: {count}" for topic, count in report.complaints.items())
    if report.tools:
        yield f"## {say('report.tools')}"
        rows = [f"| {escaped(t.tool)} | {t.runs} | {t.success:.0%} | {t.median_seconds:.2f} s |" for t in report.tools]
        yield "\n".join((say("report.tool_headings"), "| --- | --: | --: | --: |", *rows))
    yield f"## {say('report.improvements')}"
    steps = (f"{place}. {escaped(' '.join(step.split()))}" for place, step in enumerate(report.improvements, 1))
    yield "\n".join(steps) or say("report.nothing_to_improve")
