"""Making a decision, from the question to the stored ranking."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from msgspec import Struct, structs

from assistant.core.cancellation import together
from assistant.core.events import Notice, Progress
from assistant.core.turn import Turn
from assistant.errors import Failure, Misuse
from assistant.features.decisions import store as decisions
from assistant.features.decisions.figures import in_unit, keeps_to, scores_for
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
    options = sorted(
        {each.strip().casefold(): each.strip() for each in sorted(dilemma.options) if each.strip()}.values()
    )
    given = [_criterion(each) for each in dilemma.criteria]
    _check(dilemma, options, given)
    lessons = lessons_for(dilemma.question, options)
    try:
        turn.emit(Progress(say("decisions.weighing")))
        judge = Judge(turn, "\n".join(filter(None, (dilemma.question, dilemma.context))), options, lessons)
        proposed, musts = (given, []) if given else judge.proposal()
        criteria, constraints = _as_shares(proposed), tuple(dilemma.constraints or musts)
        columns = together([partial(_scores, turn, judge, each.name) for each in criteria], turn.cancel)
        ruled_out = together([partial(_breaking, turn, judge, each) for each in constraints], turn.cancel)
    finally:
        turn.emit(Progress(""))
    standings = []
    for option in options:
        breaks = [each for each, broken in zip(constraints, ruled_out, strict=True) if option in broken]
        standings.append(standing(option, [column[option] for column in columns], criteria, breaks))
    decision = structs.replace(
        ranked(dilemma.question, criteria, standings),
        constraints=constraints,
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
    if len({each.name.casefold() for each in criteria}) < len(criteria):
        raise Misuse(say("decisions.repeated_criterion"))
    if criteria and not any(each.weight for each in criteria):
        raise Misuse(say("decisions.no_weight"))


def _as_shares(criteria: Sequence[Criterion]) -> list[Criterion]:
    total = sum(each.weight for each in criteria)
    return [Criterion(each.name, each.weight / total) for each in criteria]


def _scores(turn: Turn, judge: Judge, criterion: str) -> dict[str, Score]:
    """By the user's figures if every option has one, and otherwise by the model's opinion."""
    figures, more_is_better = judge.figures(criterion)
    if len(figures) < len(judge.options):
        return judge.opinions(criterion)
    unit = max((figures[option].unit for option in judge.options), key=lambda unit: (bool(unit), "/" in unit))
    try:
        values = {option: in_unit(figure, unit, turn.settings) for option, figure in figures.items()}
    except Failure as failure:
        turn.emit(Notice(say("decisions.not_compared", criterion=criterion, reason=failure), warning=True))
        return judge.opinions(criterion)
    scores = {}
    for option, score in scores_for(values, more_is_better=more_is_better).items():
        amount = f"{values[option]:,.2f}".rstrip("0").rstrip(".")
        key = "decisions.more_is_better" if more_is_better else "decisions.less_is_better"
        reason = say(key, figure=f"{amount} {unit}".strip(), quote=figures[option].quote)
        scores[option] = Score(criterion, score, reason, "code")
    return scores


def _breaking(turn: Turn, judge: Judge, constraint: str) -> list[str]:
    """Code checks the figures against a bound, and the model judges the options that have none."""
    kept: dict[str, bool] = {}
    if limit := judge.limit(constraint):
        for option, figure in judge.figures(limit.of)[0].items():
            with suppress(Failure):
                kept[option] = keeps_to(limit, figure, turn.settings)
    judged = judge.breaking(constraint) if len(kept) < len(judge.options) else []
    return [option for option in judge.options if not kept.get(option, option not in judged)]
