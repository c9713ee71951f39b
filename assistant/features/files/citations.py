"""The sources of an answer, found by code: a small model cannot be relied on to cite, and any model may forget."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from assistant.core.messages import Message
from assistant.phrases import say
from assistant.store.ranking import content_words
from assistant.text.markdown import escaped, link

_MOST_CITED = 3
_SHARE_FOR_ANOTHER = 0.5
_LINK_LABEL = re.compile(r"^\[([^\n\]]*)\]\((\S+)\)$", re.MULTILINE)


class _Source(Struct, frozen=True):
    mark: str
    """What an answer that cites it already would contain."""
    name: str
    """In Markdown."""
    text: str
    place: str = ""
    is_link: bool = False


def citation(answer: str, exchange: Sequence[Message]) -> str:
    """A line of Markdown naming the pages and links that the answer draws on; "" if there are none or it cites them.

    `exchange` is the user's message and all that followed it.
    """
    sources = list(_sources(exchange))
    if not answer.strip() or any(re.search(rf"{re.escape(each.mark)}(?!\d)", answer, re.I) for each in sources):
        return ""
    cited = _drawn_on(answer, sources) or [source for source in sources if source.is_link][:_MOST_CITED]
    places: dict[str, list[str]] = {}
    for source in sorted(cited, key=sources.index):
        places.setdefault(source.name, [source.name]).append(escaped(source.place))
    named = "; ".join(", ".join(filter(None, dict.fromkeys(each))) for each in places.values())
    return say("documents.source", sources=named) if named else ""


def _drawn_on(answer: str, sources: list[_Source]) -> list[_Source]:
    """The source that best explains the answer's words, then any that explains much of the rest."""
    left = set(content_words(answer))
    shared = {source: left.intersection(content_words(source.text)) for source in sources}
    holders = Counter(word for words in shared.values() for word in words)
    chosen: list[tuple[float, _Source]] = []
    while shared and len(chosen) < _MOST_CITED:
        weights = {source: sum(1 / holders[word] for word in words & left) for source, words in shared.items()}
        best = max(weights, key=weights.__getitem__)
        if not weights[best] or (chosen and weights[best] < chosen[0][0] * _SHARE_FOR_ANOTHER):
            break
        chosen.append((weights[best], best))
        left -= shared.pop(best)
    return [source for _, source in chosen]


def _sources(exchange: Sequence[Message]) -> Iterator[_Source]:
    calls = {call.id: call for message in exchange for call in message.calls}
    for message in exchange:
        for attachment in message.attachments:
            yield from _in_document(attachment.name, attachment.text)
        call, result = calls.get(message.call_id), message.result
        if not (call and result and result.status == "ok" and result.outside):
            continue
        if call.name == "read_file":
            yield from _in_document(str(call.arguments["path"]), result.text)
        elif call.name == "read_url":
            url = str(call.arguments["url"])
            yield from _in_document(url if "://" in url else f"https://{url}", result.text)
        elif result.links:
            pieces = _LINK_LABEL.split(result.text)
            for title, url, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
                if url in result.links:
                    yield _Source(url, link(title, url), f"{title} {text}", is_link=True)


def _in_document(name: str, text: str) -> Iterator[_Source]:
    is_link = name.startswith(("http://", "https://"))
    places = [say("documents.page", number="\0"), say("documents.slide", number="\0")]
    if not is_link:
        places += [say("documents.sheet", title="\0"), say("documents.section", title="\0")]
        places += [say("documents.lines", first="\0", last="\0")]
    labels = "|".join(re.escape(place).replace("\0", r"[^\n\]]+") for place in places)
    opening, *pieces = re.split(rf"^\[({labels})\]$", text, flags=re.MULTILINE)
    shown = link(name, name) if is_link else escaped(name)
    if is_link and not pieces:
        yield _Source(name, shown, opening, is_link=True)
    for place, passage in zip(pieces[::2], pieces[1::2], strict=True):
        yield _Source(name if is_link else place, shown, passage, place, is_link)
