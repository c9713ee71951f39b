"""The sources of an answer, found by code: a small model cannot be relied on to cite, and any model may forget."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation

from msgspec import Struct

from assistant.core.messages import Message
from assistant.phrases import say
from assistant.text.numerals import with_digits
from assistant.text.sentences import sentences
from assistant.text.words import content_words

_MOST_CITED = 3
_SHARE_TO_SUPPORT = 0.4
_LARGEST_COUNT = 12  # An answer counts and numbers things for itself, and turns 14:00 into 2.
_LINK_LABEL = re.compile(r"^\[([^\n\]]*)\]\((\S+)\)$", re.MULTILINE)
_FIGURE = re.compile(r"\d+(?:[.,'’\u00a0\u202f]\d+| \d{3}(?!\d))*")
_NOT_PROSE = re.compile(r"```.*?```|https?://\S+|^\s*\d+[.)] ", re.DOTALL | re.MULTILINE)


class _Source(Struct, frozen=True):
    mark: str
    """What an answer that cites it already would contain."""
    name: str
    text: str
    place: str = ""


def citation(answer: str, exchange: Sequence[Message]) -> str:
    """A line that names the places that the answer draws on, or else its figures that are in none.

    It is "" if the answer draws on nothing or cites for itself. `exchange` is the user's message and all since.
    """
    if not (sources := list(_sources(exchange))):
        return ""
    if unfounded := _unfounded_figures(answer, exchange):
        return say("files.figures_not_found", figures="; ".join(unfounded))
    sources = [source for source in sources if source.mark]
    if any(re.search(rf"{re.escape(each.mark)}(?!\d)", answer, re.IGNORECASE) for each in sources):
        return ""
    places: dict[str, list[str]] = {}
    for source in _drawn_on(answer, exchange[0].text, sources):
        places.setdefault(source.name, [source.name]).append(source.place)
    named = "; ".join(", ".join(filter(None, dict.fromkeys(each))) for each in places.values())
    return say("documents.source", sources=named) if named else ""


def _drawn_on(answer: str, question: str, sources: list[_Source]) -> list[_Source]:
    """For each sentence of the answer, the sources with a sentence that says much the same.

    The question's words are no evidence: "I found nothing on the deposit" has them too.
    """
    asked = set(content_words(question))
    held = [(at, set(content_words(each))) for at, source in enumerate(sources) for each in sentences(source.text)]
    support: dict[int, int] = {}
    for sentence in sentences(answer):
        said = set(content_words(sentence))
        news = left = said - asked or said
        while left and held:
            at, words = max(held, key=lambda each: (len(each[1] & left), len(each[1] & said)))
            shared = words & left
            has_figure = any(word.isdecimal() and len(word) > 1 for word in shared)
            if not has_figure and len(shared) < len(news) * _SHARE_TO_SUPPORT:
                break
            support[at] = support.get(at, 0) + len(shared)
            left = left - shared
    return [sources[at] for at in sorted(sorted(support, key=lambda at: -support[at])[:_MOST_CITED])]


def _unfounded_figures(answer: str, exchange: Sequence[Message]) -> list[str]:
    """The answer's figures that are nowhere in the question, the attachments or the results, even when rounded."""
    figures = [each for each in _FIGURE.findall(_NOT_PROSE.sub(" ", answer)) if not _is_count(each)]
    if not figures or any(message.pictures for message in exchange):
        return []
    given = "\n".join(message.for_model() for message in exchange if message.role != "assistant")
    written = {*_FIGURE.findall(given), *_FIGURE.findall(with_digits(given))}
    # A comma or space may part two cells of a row, and a full stop the parts of a date.
    written |= {*re.findall(r"\d+(?:\.\d+)?", given), *re.findall(r"\d+", given)}
    known = {value for each in written for value in _values(each)}
    return [each for each in dict.fromkeys(figures) if not _is_known(each, answer, known)]


def _is_count(figure: str) -> bool:
    return len(figure) <= 2 and int(figure) <= _LARGEST_COUNT


def _is_known(figure: str, answer: str, known: set[Decimal]) -> bool:
    start = answer.find(figure)
    scaled = _FIGURE.match(with_digits(answer[start : start + len(figure) + 9]))  # As in "1.5 million".
    for value in (*_values(figure), *_values(scaled[0] if scaled else "")):
        with suppress(InvalidOperation):
            if value in known or any(each.quantize(value, ROUND_HALF_UP) == value for each in known if each < 1e15):
                return True
    return False


def _values(figure: str) -> Iterator[Decimal]:
    """Read with a decimal point, and with a decimal comma."""
    for point, marks in ((".", r"[,\s'’]"), (",", r"[.\s'’]")):
        whole, _, decimals = figure.partition(point)
        if re.fullmatch(rf"\d+(?:{marks}\d{{2,3}})*(?<!{marks}\d\d)", whole) and re.fullmatch(r"\d*", decimals):
            yield Decimal(f"{re.sub(marks, '', whole)}.{decimals}")


def _sources(exchange: Sequence[Message]) -> Iterator[_Source]:
    calls = {call.id: call for message in exchange for call in message.calls}
    for message in exchange:
        for attachment in message.attachments:
            yield from _in_document(attachment.name, attachment.text)
        call, result = calls.get(message.call_id), message.result
        if not (call and result and result.status == "ok" and result.outside):
            continue
        if result.links:
            pieces = _LINK_LABEL.split(result.text)
            for title, url, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
                if url in result.links:
                    yield _Source(url, f"{title} ({url})", f"{title}\n{text}")
        elif url := str(call.arguments.get("url") or ""):
            yield from _in_document(url if "://" in url else f"https://{url}", result.text)
        else:
            yield from _in_document(str(call.arguments.get("path") or ""), result.text)


def _in_document(name: str, text: str) -> Iterator[_Source]:
    """The text under each label. A label from a search of many files starts with its file's name."""
    blanks = dict.fromkeys(("number", "title", "first", "last"), "\0")
    kinds = ("page", "slide", "sheet", "section", "line", "lines", "opening", "margins", "message", "attachment")
    labels = "|".join(re.escape(say(f"documents.{kind}", **blanks)).replace("\0", r"[^\n\]]+") for kind in kinds)
    opening, *pieces = re.split(rf"^\[(?:(.+) › )?((?(1).+|(?:{labels}).*))\]$", text, flags=re.MULTILINE)
    is_link = name.startswith(("http://", "https://"))
    if name:
        yield _Source(name if is_link else "", name, opening)
    for file, place, passage in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        if is_link:
            is_page = place.startswith(say("documents.page", number="\0").partition("\0")[0])
            yield _Source(name, name, passage, place if is_page else "")
        elif file or name:
            yield _Source(place, file or name, passage, place)
