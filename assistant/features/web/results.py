"""What the web tools hand to the model: text under labels that an answer can cite."""

from assistant.core.budget import tokens
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.features.files.passages import room_for, shortened
from assistant.features.files.reading import contents_result
from assistant.features.web.pages import page_contents, whole_url
from assistant.features.web.search import Hit, search
from assistant.phrases import say
from assistant.text.documents.text import label

_FEWEST_TOKENS_PER_HIT = 350
_MOST_TOKENS_PER_HIT = 600


def search_result(turn: Turn, query: str) -> Result:
    if not (hits := search(turn, query)):
        return Result(say("web.nothing_found", query=query), final=True)
    read = hits[: max(1, room_for(turn.model) // _FEWEST_TOKENS_PER_HIT)]
    room = min(room_for(turn.model) // len(read), _MOST_TOKENS_PER_HIT)
    blocks = [f"{_link(hit)}\n{_snippet(hit, query, room - tokens(_link(hit)))}".strip() for hit in read]
    return Result("\n\n".join(blocks), outside=True, links=tuple(hit.url for hit in hits))


def page_result(turn: Turn, url: str, question: str) -> Result:
    return contents_result(turn, page_contents(turn, whole_url(url), question), question)


def _link(hit: Hit) -> str:
    return f"[{label(hit.title or hit.url)}]({hit.url})"


def _snippet(hit: Hit, query: str, room: int) -> str:
    return shortened(" ".join((hit.content or "").split()), query, room)
