"""What the model is asked: criteria, scores, and whatever figures cannot settle."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct, defstruct

from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.features.decisions.store import Criterion, Score
from assistant.prompts import prompt

_SMALL_MODEL_TOKENS = 100

_Rating = Literal["very poor", "poor", "fair", "good", "excellent"]
_Name = Annotated[str, Meta(min_length=1, description="A criterion, in one to three words")]


class _Proposal(Struct):
    criteria: Annotated[list[_Name], Meta(min_length=1, description="Three to five, the most important first")]


class _ShortProposal(Struct):
    criteria: Annotated[list[Annotated[str, Meta(min_length=1, max_length=32)]], Meta(min_length=2, max_length=4)]


class _Opinion(Struct):
    reason: Annotated[str, Meta(max_length=110)]
    rating: _Rating


class _Direction(Struct):
    better: Literal["higher", "lower"]


class _Check(Struct):
    fact: Annotated[str, Meta(description="What is known of the option on this point, in a few words")]
    constraint_is: Literal["met", "unknown", "broken"]


_PROPOSALS = (
    ("Which pet should I get?\nOptions: cat; dog", _ShortProposal(["companionship", "ease of care", "cost"])),
    ("Where do we hold the party?\nOptions: garden; hall", _ShortProposal(["atmosphere", "cost", "weather safety"])),
)
_OPINIONS = (
    ("Which pet?\nRate: dog\nOn: ease of care", _Opinion("A dog needs walks every day.", "poor")),
    ("Which floor?\nRate: tiles\nOn: durability", _Opinion("Tiles last for decades.", "excellent")),
    ("Which gift?\nRate: gold watch\nOn: cost", _Opinion("A gold watch is very expensive.", "very poor")),
    ("Which sport?\nRate: tennis\nOn: ease of learning", _Opinion("Tennis takes some months to learn.", "fair")),
    ("Which lunch?\nRate: sandwich\nOn: cost", _Opinion("A sandwich is fairly cheap.", "good")),
)
_DIRECTIONS = (("noise", _Direction("lower")), ("bedrooms", _Direction("higher")), ("delays", _Direction("lower")))
_CHECKS = (
    ("Option: beef stew\nConstraint: must be vegetarian", _Check("Beef stew has meat.", "broken")),
    ("Option: Hotel Mira\nConstraint: must have a pool", _Check("Nothing is said of a pool.", "unknown")),
    ("Option: bicycle\nConstraint: no fuel", _Check("A bicycle needs no fuel.", "met")),
    ("Option: studio, no pets\nConstraint: must allow my cat", _Check("The studio allows no pets.", "broken")),
    ("Option: wool coat\nConstraint: must be warm", _Check("A wool coat is warm.", "met")),
    ("Option: Offer 2\nConstraint: must include parking", _Check("Nothing is said of parking.", "unknown")),
)


class Judge:
    """`brief` is the question with its context. Give the options in a fixed order: models favour some positions."""

    def __init__(self, turn: Turn, brief: str, options: Sequence[str]) -> None:
        self._turn = turn
        self._brief = brief
        self._options = options

    @property
    def _small(self) -> bool:
        return self._turn.model.profile.small

    def criteria(self) -> list[Criterion]:
        """Weighted by their order: 3, 2, 2, then 1."""
        asked = f"{self._brief}\nOptions: {'; '.join(self._options)}"
        proposal = self._ask(_ShortProposal if self._small else _Proposal, "decisions.criteria", asked, _PROPOSALS)
        names = {name.strip().lower(): name.strip() for name in proposal.criteria}.values()
        return [Criterion(name, weight) for name, weight in zip(names, (3, 2, 2, 1, 1), strict=False)]

    def scores(self, criterion: str) -> dict[str, Score]:
        """A small model rates one option at a time, in words. A larger one compares them all."""
        if self._small:
            return {option: self._rated(option, criterion) for option in self._options}
        fields: list[tuple[str, Any]] = []
        for number, option in enumerate(self._options, 1):
            about = f"{option!r} on {criterion!r}"
            fields += [
                (f"reason_{number}", Annotated[str, Meta(description=f"One short sentence about {about}")]),
                (f"score_{number}", Annotated[float, Meta(ge=0, le=10, description=f"Score of {about}; 10 is best")]),
            ]
        listing = "\n".join(f"{number}. {option}" for number, option in enumerate(self._options, 1))
        asked = f"{self._brief}\nOptions:\n{listing}\nCriterion: {criterion}"
        sheet = self._ask(defstruct("Scores", fields), "decisions.scores", asked, ())
        return {
            option: Score(criterion, getattr(sheet, f"score_{number}"), getattr(sheet, f"reason_{number}"))
            for number, option in enumerate(self._options, 1)
        }

    def more_is_better(self, criterion: str) -> bool:
        asked = criterion if self._small else f"{self._brief}\nCriterion: {criterion}"
        return bool(self._ask(_Direction, "decisions.direction", asked, _DIRECTIONS).better == "higher")

    def breaks(self, option: str, constraint: str) -> bool:
        """The question can sway a small model into a false "broken", so it is asked again without."""

        def verdict(asked: str) -> str:
            return str(self._ask(_Check, "decisions.constraint", asked, _CHECKS).constraint_is)

        bare = f"Option: {option}\nConstraint: {constraint}"
        return verdict(f"{self._brief}\n{bare}") == "broken" and not (self._small and verdict(bare) == "met")

    def _rated(self, option: str, criterion: str) -> Score:
        opinion = self._ask(_Opinion, "decisions.rating", f"{self._brief}\nRate: {option}\nOn: {criterion}", _OPINIONS)
        return Score(criterion, 1.0 + 2 * get_args(_Rating).index(opinion.rating), opinion.reason)

    def _ask(self, shape: type[Any], instructions: str, asked: str, examples: Sequence[tuple[str, Any]]) -> Any:
        shown = examples if self._small else ()
        return structured(
            self._turn,
            shape,
            prompt(instructions),
            asked,
            purpose="decisions",
            examples=shown,
            max_tokens=_SMALL_MODEL_TOKENS,
        )
