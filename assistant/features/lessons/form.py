"""Holding a small model to the form that lessons ask for, since it would not keep to an instruction."""

import re
from collections.abc import Mapping

# These stops do not end a sentence. Any wider, and the model squeezes a whole list in as "tips:1.Rest.2.Eat".
_INNER_STOP = r"[0-9][.:][0-9]|[A-Z]\.[A-Z]|[a-z]\.(com|org|net)| (Mr|Mrs|Ms|Dr|St|Mt|vs|e\.g|i\.e|[A-Z])\. "
SENTENCE = rf"([^\s.!?:。！？#*-]|{_INNER_STOP})([^\n.!?:。！？*]|{_INNER_STOP})+[.!?。！？]"
_WORD = r"\S{1,24}"
_ANYTHING = r"[\s\S]*"
# A short answer has no room to announce a list: "Try these tips." would be all of it.
_LEAD_IN = rf"({_ANYTHING} )?(?i:here are|(try|follow|consider|use) these|the following|there are several)"
_FIRST_ITEM = r"1\."  # It would go on as "1.1", which passes for a number.
_BRIEF_SENTENCES = 2
_BEFORE_A_CLOSING = 3  # The model never turns to a sign-off by itself, so it runs on until it must.
_USUAL_COUNT = 6
_FORBIDDEN = {
    ("emoji", "none"): "[\u2600-\u27bf\U0001f000-\U0001faff]",
    ("exclamations", "none"): "[!！]",
    ("case", "lower"): "[A-Z]",
    ("case", "upper"): "[a-z]",
}


def grammar_for(wishes: Mapping[str, str]) -> str:
    """A Lark grammar for replies that keep the wishes, given as subject and value; "" if none is about form."""
    forbidden = [_ANYTHING + signs for (subject, value), signs in _FORBIDDEN.items() if wishes.get(subject) == value]
    unwanted = (words for subject, words in wishes.items() if subject.startswith("avoid "))
    forbidden += [f"({_ANYTHING}[^A-Za-z])?(?i:{_literal(words)})" for words in unwanted]
    opening, closing = wishes.get("opening"), wishes.get("closing")
    shapes = _shapes(wishes.get("length", ""), wishes.get("format", ""), bounded=bool(closing))
    if wishes.get("length", "detailed") not in ("", "detailed"):
        forbidden += [_LEAD_IN] if wishes.get("format") == "numbered" else [_LEAD_IN, _FIRST_ITEM]
    if not (shapes or forbidden or opening):
        return ""
    parts = [f"/{each}/" for each in shapes or [r"\S" + _ANYTHING]]
    parts += [f"~/{each}{_ANYTHING}/" for each in forbidden]
    reply = [f"/{_literal(opening)} /"] if opening else []
    reply += [f"({' & '.join(parts)})", *([f"/ {_literal(closing)}/"] if closing else [])]
    return f"start: REPLY\nREPLY: {' '.join(reply)}"


def _shapes(length: str, layout: str, *, bounded: bool) -> list[str]:
    """Patterns that the whole reply must match."""
    number, _, unit = length.partition(" ")
    shapes = []
    most = _BRIEF_SENTENCES if length == "brief" else _BEFORE_A_CLOSING if bounded else None
    if unit == "sentences":
        most = int(number)
    elif unit:
        # Few sentences too, so that the reply ends by itself rather than at the limit.
        most = max(int(number) // (20 if unit == "words" else 60), 1)
        limit = int(number) - 1
        shapes.append(rf"{_WORD}(\s{_WORD}){{0,{limit}}}" if unit == "words" else rf"[\s\S]{{1,{max(limit, 4)}}}")
    count = min(most or _USUAL_COUNT, 30)
    if layout == "bullets":
        shapes.append(rf"- {SENTENCE}(\n- {SENTENCE}){{{min(count - 1, 1)},{count - 1}}}")
    elif layout == "numbered":
        later = "".join(rf"(\n{item}\. {SENTENCE}" for item in range(2, count + 1))
        shapes.append(rf"1\. {SENTENCE}{later}{')?' * max(count - 2, 0)}{')' * (count > 1)}")
    elif most or layout == "prose":
        shapes.append(f"{SENTENCE}( {SENTENCE}){{0,{count - 1}}}")
    return shapes


def _literal(text: str) -> str:
    return re.sub(r"[\\/.+*?()|\[\]{}^$]", r"\\\g<0>", text)
