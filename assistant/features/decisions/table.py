"""A decision in words and tables."""

from collections.abc import Iterator, Sequence

from assistant.features.decisions.store import Decision
from assistant.phrases import say
from assistant.text.markdown import escaped

_BAR_CELLS = 10


def as_markdown(decision: Decision, *, titled: bool = False) -> str:
    """The verdict, the ranking with bars, and the reason for each score."""
    ranking = [
        (str(place), each.option, f"{bar(each.score / 10)} {each.score:.1f}")
        for place, each in enumerate(decision.ranking, 1)
    ]
    reasons = [
        (
            "" if place else f"{criterion.name} ({criterion.weight:.0%})",
            each.option,
            f"{score.score:.1f}",
            say("decisions.your_figure", figure=score.reason) if score.by == "code" else score.reason,
        )
        for column, criterion in enumerate(decision.criteria)
        for place, each in enumerate(decision.ranking)
        for score in [each.scores[column]]
    ]
    verdict, *remarks = map(_literal, _sentences(decision))
    option, score = say("decisions.option"), say("decisions.score")
    blocks = (
        _literal(decision.question) if titled else "",
        f"**{verdict}**",
        _table(("#", option, score), ranking),
        _table((say("decisions.criterion"), option, score, say("decisions.why")), reasons),
        "\n".join(f"- {remark}" for remark in remarks),
    )
    return "\n\n".join(filter(None, blocks))


def as_text(decision: Decision) -> str:
    """The same for a model, without the drawing."""
    ranking = (
        f"{each.option}: {each.score:.1f}/10 ("
        + "; ".join(f"{score.criterion} {score.score:g}: {score.reason}" for score in each.scores)
        + ")"
        for each in decision.ranking
    )
    return "\n".join((*_sentences(decision), *ranking))


def bar(share: float) -> str:
    filled = round(share * _BAR_CELLS)
    return "█" * filled + "░" * (_BAR_CELLS - filled)


def _sentences(decision: Decision) -> Iterator[str]:
    if decision.choice is None:
        yield say("decisions.no_choice")
    elif decision.runner_up is None:
        yield say("decisions.only_choice", choice=decision.choice)
    else:
        key = "decisions.choice" if decision.margin else "decisions.tie"
        yield say(key, choice=decision.choice, runner_up=decision.runner_up, confidence=decision.confidence)
        yield say("decisions.lead", runner_up=decision.runner_up, margin=decision.margin, stability=decision.stability)
        if flip := decision.flip:
            now = next(each.weight for each in decision.criteria if each.name == flip.criterion)
            key = "decisions.flip_up" if flip.weight >= now else "decisions.flip_down"
            yield say(key, winner=flip.winner, criterion=flip.criterion, weight=flip.weight, now=now)
        elif decision.margin:
            yield say("decisions.no_flip")
    for each in decision.ranking:
        if each.breaks:
            yield say("decisions.ruled_out", option=each.option, constraints="; ".join(each.breaks))
    for lesson in decision.lessons:
        yield say("decisions.earlier", lesson=lesson)
    if decision.outcome:
        yield say("decisions.went", outcome=decision.outcome)
    elif decision.id:
        yield say("decisions.saved", id=decision.id)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = (headings, ["---"] * len(headings), *([_literal(cell) for cell in row] for row in rows))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _literal(text: str) -> str:
    return escaped(" ".join(text.split()))
