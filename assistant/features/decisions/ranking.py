"""From scores to a ranking, and how firm it is. No model is involved."""

import random
from collections.abc import Sequence

from assistant.features.decisions.store import Criterion, Decision, Flip, Score, Standing

_TRIALS = 400
_WEIGHT_DOUBT = 0.5
_SCORE_DOUBT = 1.5
_CLEAR_MARGIN = 2.0
_TRUST_IN_OPINIONS = 0.7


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
