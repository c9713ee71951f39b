"""Which reminder the user means."""

import re

from assistant.errors import BadArguments
from assistant.features.reminders import store as reminders
from assistant.features.reminders.store import Reminder
from assistant.phrases import say
from assistant.text.terms import folded, share_found, terms

_MOST_SUGGESTED = 5
_ABOUT_THE_LIST = re.compile(r"\b(?:reminders?|to-?dos?|tasks?|items?|list|done|finished)\b|提醒|待办|事项|完成|做完")
# People report what they did ("paid the rent") in another form than they noted it.
_IRREGULAR_PAST = {"bought": "buy", "paid": "pay", "took": "take", "taken": "take", "sent": "send", "got": "get"}
_IRREGULAR_PAST |= {"made": "make", "wrote": "write", "written": "write", "fed": "feed", "rang": "ring", "went": "go"}
_IRREGULAR_PAST |= {"met": "meet", "saw": "see", "gave": "give", "told": "tell", "brought": "bring", "ran": "run"}


def find(wanted: str) -> Reminder:
    """By id, or by words that fit just one open reminder. A near miss is put to the user, never acted on."""
    if number := re.fullmatch(r"(?i)(?:reminder |number |id )?#?(\d{1,18})", wanted.strip()):
        if found := reminders.get(int(number[1])):
            return found
        raise BadArguments(say("reminders.no_match", wanted=wanted))
    every = reminders.listed()
    if same := [each for each in every if folded(each.text) == folded(wanted.strip())]:
        return _only(same)
    sought = _terms(wanted)
    shares = {each: share_found(sought, _present(each.text)) for each in every}
    near = sorted(filter(shares.get, every), key=lambda each: -shares[each])
    fitting = [each for each in near if shares[each] == 1]
    fitting = fitting or [each for each in near if share_found(_terms(each.text), _present(wanted)) == 1]
    if fitting:
        return _only(fitting)
    raise _which(near) if near else BadArguments(say("reminders.no_match", wanted=wanted))


def _only(fitting: list[Reminder]) -> Reminder:
    if len(fitting) > 1:
        raise _which(fitting)
    return fitting[0]


def _which(options: list[Reminder]) -> BadArguments:
    named = "; ".join(f"#{each.id} {' '.join(each.text.split())[:60]}" for each in options[:_MOST_SUGGESTED])
    return BadArguments(say("reminders.which", options=named))


def _terms(text: str) -> set[str]:
    return terms(_ABOUT_THE_LIST.sub(" ", _present(text))) or terms(text)


def _present(text: str) -> str:
    return re.sub("[a-z]+", lambda word: _IRREGULAR_PAST.get(word[0], word[0]), folded(text))
