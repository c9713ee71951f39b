"""Making a decision: from the question to a ranking, how firm that is, and the result in words and tables."""

import math
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from msgspec import Struct, structs

from assistant.core.cancellation import together
from assistant.core.events import Notice, Progress
from assistant.core.turn import Turn
from assistant.errors import Failure, Misuse
from assistant.features.decisions import store as decisions
from assistant.features.decisions.judging import Judge, in_unit, keeps_to, scores_for
from assistant.features.decisions.store import Criterion, Decision, Flip, Score, Standing, lessons_for
from assistant.phrases import say
from assistant.text.markdown import escaped, table

_MOST = 12
_MOST_CHARACTERS = 20_000

_TRIALS = 400
_WEIGHT_DOUBT = 0.5
_SCORE_DOUBT = 1.5
_CLEAR_MARGIN = 2.0
_TRUST_IN_OPINIONS = 0.7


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


def standing(option: str, scores: Sequence[Score], criteria: Sequence[Criterion], breaks: Sequence[str]) -> Standing:
    total = sum(score.score * criterion.weight for score, criterion in zip(scores, criteria, strict=True))
    return Standing(option, round(total, 2), tuple(scores), tuple(breaks))


def ranked(question: str, criteria: Sequence[Criterion], standings: Sequence[Standing]) -> Decision:
    """Options that break a constraint come last. A tie goes by name, so that the given order never matters."""
    ranking = tuple(sorted(standings, key=lambda each: (len(each.breaks), -each.score, each.option)))
    allowed = [each for each in ranking if not each.breaks]
    if len(allowed) < 2:
        certainty = float(len(allowed))
        choice = allowed[0].option if allowed else None
        return Decision(question, tuple(criteria), ranking, choice, None, certainty, 0, certainty, None)
    winner, runner_up = allowed[:2]
    margin = round(winner.score - runner_up.score, 2)
    stability = _stability(criteria, allowed)
    by_opinion = sum(each.weight for each, score in zip(criteria, winner.scores, strict=True) if score.by == "model")
    trust = 1 - by_opinion * (1 - _TRUST_IN_OPINIONS)
    confidence = round(trust * stability * (0.6 + 0.4 * min(margin / _CLEAR_MARGIN, 1)), 2)
    flip = _nearest_flip(criteria, allowed)
    return Decision(
        question, tuple(criteria), ranking, winner.option, runner_up.option, confidence, margin, stability, flip
    )


def _stability(criteria: Sequence[Criterion], ranking: Sequence[Standing]) -> float:
    """How often the winner still wins when the weights and the model's scores are shaken. Figures are not in doubt."""
    chance = random.Random(0)

    def shaken(score: Score) -> float:
        return score.score + (chance.uniform(-_SCORE_DOUBT, _SCORE_DOUBT) if score.by == "model" else 0)

    wins = 0.0
    for _ in range(_TRIALS):
        weights = [each.weight * chance.uniform(1 - _WEIGHT_DOUBT, 1 + _WEIGHT_DOUBT) for each in criteria]
        totals = [sum(shaken(s) * w for s, w in zip(each.scores, weights, strict=True)) for each in ranking]
        if totals[0] == max(totals):
            wins += 1 / totals.count(totals[0])
    return round(wins / _TRIALS, 2)


def _nearest_flip(criteria: Sequence[Criterion], ranking: Sequence[Standing]) -> Flip | None:
    """The smallest move of one criterion's share, with the others kept in proportion, that changes the winner."""
    winner, *rivals = ranking
    flips = []
    for rival in rivals:
        leads = [ours.score - theirs.score for ours, theirs in zip(winner.scores, rival.scores, strict=True)]
        total = sum(lead * criterion.weight for lead, criterion in zip(leads, criteria, strict=True))
        for lead, criterion in zip(leads, criteria, strict=True):
            if criterion.weight == 1:
                continue
            lead_elsewhere = (total - lead * criterion.weight) / (1 - criterion.weight)
            if round(lead * lead_elsewhere, 9) < 0:
                share = lead_elsewhere / (lead_elsewhere - lead)
                flips.append((abs(share - criterion.weight), Flip(criterion.name, round(share, 3), rival.option)))
    return min(flips, key=lambda each: round(each[0], 9))[1] if flips else None


def as_markdown(decision: Decision, *, titled: bool = False) -> str:
    """The verdict, the ranking with bars, and the reason for each score."""
    option, points, names = say("decisions.option"), say("decisions.score"), _short_names(decision)
    ranking = [("#", option, points)]
    for place, each in enumerate(decision.ranking, 1):
        bar = ("█" * round(each.score)).ljust(10, "░")
        ranking.append((str(place), escaped(each.option), f"{bar} {each.score:.1f}"))
    reasons = [(say("decisions.criterion"), option, points, say("decisions.why"))]
    for column, criterion in enumerate(decision.criteria):
        title = f"{escaped(criterion.name)} ({criterion.weight:.0%})"
        for each in decision.ranking:
            score = each.scores[column]
            reason = say("decisions.your_figure", figure=score.reason) if score.by == "code" else score.reason
            reasons.append((title, escaped(names[each.option]), f"{score.score:.1f}", escaped(reason)))
            title = ""
    question, verdict, *remarks = (
        escaped(" ".join(line.split())) for line in (decision.question, *_sentences(decision, names))
    )
    blocks = (question * titled, f"**{verdict}**", table(ranking), table(reasons), "\n".join(f"- {r}" for r in remarks))
    return "\n\n".join(filter(None, blocks))


def as_text(decision: Decision) -> str:
    """The same for a model, without the drawing."""
    ranking = (
        f"{each.option}: {each.score:.1f}/10 ("
        + "; ".join(f"{score.criterion} {score.score:g}: {score.reason}" for score in each.scores)
        + ")"
        for each in decision.ranking
    )
    return "\n".join((*_sentences(decision, _short_names(decision)), *ranking))


def _short_names(decision: Decision) -> dict[str, str]:
    """An option that is written "name: details" goes by its name, if that tells it from the others."""
    names = {each.option: re.split(": |：", each.option)[0] for each in decision.ranking}
    return names if all(names.values()) and len(set(names.values())) == len(names) else {each: each for each in names}


def _sentences(decision: Decision, names: Mapping[str, str]) -> Iterator[str]:
    if decision.choice is None:
        yield say("decisions.no_choice")
    elif decision.runner_up is None:
        yield say("decisions.only_choice", choice=names[decision.choice])
    else:
        key = "decisions.choice" if decision.margin else "decisions.tie"
        runner_up = names[decision.runner_up]
        yield say(key, choice=names[decision.choice], runner_up=runner_up, confidence=decision.confidence)
        yield say("decisions.lead", runner_up=runner_up, margin=decision.margin, stability=decision.stability)
        if flip := decision.flip:
            now = next(each.weight for each in decision.criteria if each.name == flip.criterion)
            key = "decisions.flip_up" if flip.weight >= now else "decisions.flip_down"
            yield say(key, winner=names[flip.winner], criterion=flip.criterion, weight=flip.weight, now=now)
        elif decision.margin:
            yield say("decisions.no_flip")
    for each in decision.ranking:
        if each.breaks:
            yield say("decisions.ruled_out", option=names[each.option], constraints="; ".join(each.breaks))
    for lesson in decision.lessons:
        yield say("decisions.earlier", lesson=lesson)
    if decision.outcome:
        yield say("decisions.went", outcome=decision.outcome)
    elif decision.id:
        yield say("decisions.saved", id=decision.id)
