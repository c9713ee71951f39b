"""Making a decision, from the question to the stored ranking."""

import math
import re
from collections.abc import Sequence
from functools import partial

from msgspec import Struct, structs

from assistant.core.cancellation import together
from assistant.core.events import Notice, Progress
from assistant.core.turn import Turn
from assistant.errors import Failure, Misuse
from assistant.features.decisions import measures
from assistant.features.decisions import store as decisions
from assistant.features.decisions.figures import Figure, figures_in, plain
from assistant.features.decisions.judging import Judge
from assistant.features.decisions.outcomes import lessons_for
from assistant.features.decisions.ranking import ranked, standing
from assistant.features.decisions.store import Criterion, Decision, Score
from assistant.phrases import say

_MOST = 12
_MOST_CHARACTERS = 20_000


class Dilemma(Struct, frozen=True):
    question: str
    options: Sequence[str]
    criteria: Sequence[str] = ()
    """Each is NAME or NAME=WEIGHT."""
    constraints: Sequence[str] = ()
    context: str = ""


def weigh(turn: Turn, dilemma: Dilemma) -> Decision:
    """The decision, stored unless the turn is private."""
    options = sorted({plain(each): each.strip() for each in sorted(dilemma.options) if each.strip()}.values())
    given = [_criterion(each) for each in dilemma.criteria]
    _check(dilemma, options, given)
    lessons = lessons_for(dilemma.question, options)
    brief = "\n".join(filter(None, (dilemma.question, dilemma.context, *lessons)))
    judge = Judge(turn, brief, options)
    figures, limits = _figures(turn, dilemma, options)
    try:
        turn.emit(Progress(say("decisions.weighing")))
        criteria = _as_shares(given or _with_figures(judge.criteria(), figures, " ".join((dilemma.question, *options))))
        columns = together([partial(_scores, judge, each.name, figures) for each in criteria], turn.cancel)
        broken = together([partial(_broken, judge, each, figures[each], limits) for each in options], turn.cancel)
    finally:
        turn.emit(Progress(""))
    standings = [
        standing(option, [column[option] for column in columns], criteria, breaks)
        for option, breaks in zip(options, broken, strict=True)
    ]
    # The model is looked at only if it was asked: figures alone need none.
    small = any(score.by == "model" for score in standings[0].scores) and turn.model.profile.small
    if small:
        turn.emit(Notice(say("decisions.rough")))
    decision = structs.replace(
        ranked(dilemma.question, criteria, standings, small=small),
        constraints=tuple(dilemma.constraints),
        lessons=tuple(lessons),
        origin="outside" if turn.sources.tainted else "user",
    )
    return decision if turn.private else decisions.add(decision, turn.message_id)


def _criterion(text: str) -> Criterion:
    name, *written = (part.strip() for part in re.split("[=＝]", text, maxsplit=1))
    try:
        weight = float(written[0].removesuffix("%")) if written else 1.0
    except ValueError:
        weight = math.nan
    if not name or not 0 <= weight < 1e9:
        raise Misuse(say("decisions.bad_criterion", text=text))
    return Criterion(name, weight)


def _check(dilemma: Dilemma, options: Sequence[str], criteria: Sequence[Criterion]) -> None:
    if not dilemma.question.strip() or len(options) < 2:
        raise Misuse(say("decisions.too_few"))
    texts = (dilemma.question, dilemma.context, *options, *dilemma.criteria, *dilemma.constraints)
    if max(map(len, (options, criteria, dilemma.constraints))) > _MOST or sum(map(len, texts)) > _MOST_CHARACTERS:
        raise Misuse(say("decisions.too_many", most=_MOST, characters=_MOST_CHARACTERS))
    if len({plain(each.name) for each in criteria}) < len(criteria):
        raise Misuse(say("decisions.repeated_criterion"))
    if criteria and not any(each.weight for each in criteria):
        raise Misuse(say("decisions.no_weight"))


def _figures(turn: Turn, dilemma: Dilemma, options: Sequence[str]) -> tuple[measures.Figures, measures.Figures]:
    """Those of each option, and those of each constraint."""
    found: measures.Figures = {each: figures_in(each) for each in dilemma.constraints}
    found = {**found, **measures.figures_by_option(options, f"{dilemma.question}\n{dilemma.context}")}
    try:
        found = measures.in_one_currency(found, turn.settings)
    except Failure as failure:
        turn.emit(Notice(say("decisions.no_rates", reason=failure), warning=True))
    return {each: found[each] for each in options}, {each: found[each] for each in dilemma.constraints}


def _with_figures(proposed: list[Criterion], figures: measures.Figures, about: str) -> list[Criterion]:
    """Someone who gives a price or a time for every option cares about it, whatever the model proposes."""
    used = [found[0] for each in proposed if (found := measures.measured(each.name, figures))]
    for name in (say("decisions.salary" if measures.is_about_pay(about) else "decisions.price"), say("decisions.time")):
        found = measures.measured(name, figures)
        if found and found[0] not in used:
            proposed, used = [*proposed, Criterion(name, 2)], [*used, found[0]]
    return proposed


def _as_shares(criteria: Sequence[Criterion]) -> list[Criterion]:
    total = sum(each.weight for each in criteria)
    return [Criterion(each.name, each.weight / total) for each in criteria]


def _scores(judge: Judge, criterion: str, figures: measures.Figures) -> dict[str, Score]:
    if not (measured := measures.measured(criterion, figures)):
        return judge.scores(criterion)
    found, more_is_better = measured
    if more_is_better is None:
        more_is_better = judge.more_is_better(criterion)
    scores = measures.scores_for(found, more_is_better=more_is_better)
    return {option: Score(criterion, score, found[option].text, "code") for option, score in scores.items()}


def _broken(judge: Judge, option: str, figures: Sequence[Figure], limits: measures.Figures) -> list[str]:
    def breaks(constraint: str) -> bool:
        met = measures.meets(constraint, limits[constraint], figures)
        return judge.breaks(option, constraint) if met is None else not met

    return list(filter(breaks, limits))
