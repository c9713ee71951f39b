"""Which lessons fit a request, and what they change about its turn."""

from collections.abc import Sequence

from msgspec import Struct, structs

from assistant.config.settings import Settings
from assistant.core.budget import tokens
from assistant.core.messages import ToolCall
from assistant.core.model import Example
from assistant.features.lessons import store as lessons
from assistant.features.lessons.store import Lesson
from assistant.models.relevance import cosines
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.text.words import search_words, terms

BUDGET_TOKENS = 400
UNITS = {"celsius": "metric", "metric": "metric", "fahrenheit": "imperial", "imperial": "imperial"}

_LANGUAGES = {"English": "en", "Chinese": "zh"}
_MOST_GENERAL = 40
_MOST_FITTING = 5
_MOST_BY_WORDS, _MOST_BY_MEANING = 20, 300
_MOST_CHARACTERS = 400
_SHARED_WORDS = 0.5
# A request is further from the name of its topic than from another wording of itself.
_CLOSE_TO_TOPIC = 0.36
_CLOSE_TO_REQUEST = 0.55


class Guidance(Struct, frozen=True):
    lessons: Sequence[Lesson] = ()

    @property
    def lines(self) -> list[str]:
        return [each.text for each in self.lessons]

    @property
    def briefing(self) -> str:
        said = " ".join(line + "." * line[-1].isalnum() for line in self.lines)
        return prompt("lessons.lessons", lessons=said) if said else ""

    @property
    def examples(self) -> list[Example]:
        routes = (each for each in self.lessons if each.subject == "tool")
        return [Example(each.scope, tuple(ToolCall(name, {}) for name in each.value.split())) for each in routes]

    @property
    def labels(self) -> list[str]:
        """For /why."""
        return [
            say("lessons.label", id=each.id, lesson=each, source=say(f"lessons.from_{each.source}"))
            for each in self.lessons
        ]


def guidance_for(request: str, *, budget_tokens: int = BUDGET_TOKENS) -> Guidance:
    """Where two lessons settle the same thing, the narrower one holds."""
    used: list[Lesson] = []
    for lesson in _candidates(request):
        is_settled = lesson.subject and any(each.subject == lesson.subject for each in used)
        if not is_settled and tokens(lesson.text) < budget_tokens:
            used.append(lesson)
            budget_tokens -= tokens(lesson.text) + 1
    return Guidance(used)


def carried_settings(settings: Settings) -> Settings:
    """These four are all that a lesson can set. Approvals are out of its reach."""
    values = {each.subject: each.value for each in reversed(lessons.active_in("", _MOST_GENERAL))}
    changes = {
        "units": UNITS.get(values.get("units", "")),
        "language": _LANGUAGES.get(values.get("language", "")),
        "home_city": values.get("home_city"),
        "currency": values.get("currency"),
    }
    return structs.replace(settings, **{name: value for name, value in changes.items() if value})


def fitting(request: str) -> list[Lesson]:
    """The lessons whose scopes fit the request by its words or its meaning, the best fit first."""
    if not (scoped := lessons.with_scopes(_MOST_BY_MEANING)):
        return []
    request = request[:_MOST_CHARACTERS]
    closeness = dict(zip(scoped, cosines(request, [each.scope for each in scoped]), strict=True))
    close = (each for each in scoped if closeness[each] >= _CLOSE_TO_TOPIC)
    asked, candidates = terms(request), {*lessons.sharing_words(search_words(request), _MOST_BY_WORDS), *close}
    fits = {each: _fit(each, asked, closeness.get(each, 0)) for each in candidates if each.scope}
    return sorted((each for each in fits if fits[each] >= 1), key=lambda each: (-fits[each], -each.id))


def alike(first: str, second: str) -> bool:
    return _overlap(terms(first), terms(second)) >= _SHARED_WORDS


def _candidates(request: str) -> list[Lesson]:
    """The narrowest first: those for this topic, those with a setting, those that share its words, the newest."""
    scoped = [each for each in fitting(request) if each.source != "decision"][:_MOST_FITTING]
    general = lessons.active_in("", _MOST_GENERAL)
    # Among very many, an old one gets in only by the request's words.
    words = search_words(request[:_MOST_CHARACTERS]) if len(general) == _MOST_GENERAL else []
    related = [each for each in lessons.sharing_words(words, _MOST_FITTING) if not each.scope]
    return list(dict.fromkeys([*scoped, *(each for each in general if each.subject), *related, *general]))


def _fit(lesson: Lesson, asked: set[str], closeness: float) -> float:
    """1 or more where the lesson fits."""
    scope = terms(lesson.scope)
    if lesson.is_an_order:
        return max(len(scope & asked) / (len(scope) or 1) / _SHARED_WORDS, closeness / _CLOSE_TO_TOPIC)
    return max(_overlap(scope, asked) / _SHARED_WORDS, closeness / _CLOSE_TO_REQUEST)


def _overlap(first: set[str], second: set[str]) -> float:
    """How much two sets of terms have in common, from 0 to 1."""
    return 2 * len(first & second) / (len(first) + len(second) or 1)
