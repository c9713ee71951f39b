"""Finding the sights in a guide's text, and ordering them by the traveller's tastes."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from assistant.core.budget import clip
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.features.plans.wording import overlap, sentences
from assistant.prompts import prompt

_WORD = r"(?:[^\Wa-z\d][\w'’-]*\.?|of|the|de|du|la|del|di|da|dos|do|no|and|&|\d+)"
# A listing is "3 Name (local name), address. What it is." or "Name – what it is."
_LISTING = re.compile(
    rf"(?:[*•-] ?|\d+\.? )?(?P<name>{_WORD}(?: {_WORD}){{0,7}}?)(?<!\bSt)(?<!\bMt) ?(?:[(（][^)）]*[)）])?"
    r"(?:$|(?P<mark>[,，.。:：]| [–—-]|—) ?(?P<rest>.*))"
)
_CONTACT = re.compile(r"☏|@|\(updated|\d\d?:\d\d|\d ?[AP]M\b|https?:|更新日期")
_INDOORS = re.compile(r"museum|museo|musée|galler|aquarium|cathedral|theat|library|mall\b|馆|剧院", re.I)
_DISLIKE = re.compile(
    r"(?:\b(?:no|not|never|hates?|avoid|without|skip|dislikes?|n't like)\b|不喜欢|不去|不要|讨厌)([^,;.，；。]*)", re.I
)
_ENOUGH_LISTINGS = 8
_LONGEST_NAME = 50
_LONGEST_ABOUT = 160
_SMALL_MODEL_TOKENS = 700
_LARGE_MODEL_TOKENS = 4000


class Sight(Struct, frozen=True):
    name: str
    about: str = ""
    section: str = ""

    @property
    def indoors(self) -> bool:
        return bool(_INDOORS.search(self.name))


class Names(Struct):
    sights: Annotated[
        list[Annotated[str, Meta(max_length=_LONGEST_NAME)]],
        Meta(max_length=12, description="Names of places to visit"),
    ]


_PROSE = (
    "Most visitors to Bergen start at Bryggen, the old Hanseatic wharf. Take the funicular up Mount Fløyen for the "
    "view. Fans of Norwegian art will like the KODE museums, and Grieg's house, Troldhaugen, is a short ride away."
)
_BERGEN = Names(["Bryggen", "Mount Fløyen", "KODE", "Troldhaugen"])
_ATHENS = Names(["Acropolis", "Plaka", "Ancient Agora", "Benaki Museum", "Mount Lycabettus", "Monastiraki Market"])


def sights_in(turn: Turn, sections: dict[str, str], place: str) -> list[Sight]:
    """Listings are read by code. From prose the model copies names, and only those in the text are kept."""
    listed: list[Sight] = []
    prose: list[Sight] = []
    for section, text in sections.items():
        for line in filter(None, map(str.strip, text.splitlines())):
            if sight := _listing(line, section):
                listed.append(sight)
            else:
                prose += [Sight("", sentence, section) for sentence in sentences(line)]
    if prose and len(listed) < _ENOUGH_LISTINGS:
        listed += _named_in(turn, prose, place) or _by_capitals(prose, place)
    distinct: dict[str, Sight] = {}
    for sight in listed:
        distinct.setdefault(sight.name.casefold(), sight)
    return list(distinct.values())


def well_known(turn: Turn, place: str) -> list[Sight]:
    """What the model remembers, which nothing has checked."""
    names = structured(
        turn, Names, prompt("plans.trip_known_sights"), place, purpose="plan", examples=[("Athens", _ATHENS)]
    )
    return [Sight(name) for name in dict.fromkeys(names.sights) if name.strip() and name != place]


def by_taste(sights: list[Sight], interests: str) -> list[Sight]:
    """Those that match an interest come first, and those that match a dislike are left out."""
    disliked, liked = " ".join(_DISLIKE.findall(interests)), _DISLIKE.sub("", interests)
    kept = [sight for sight in sights if not (disliked and overlap(sight.name, disliked))]
    return sorted(kept, key=lambda sight: not (liked and overlap(f"{sight.name} {sight.about}", liked)))


def _listing(line: str, section: str) -> Sight | None:
    found = _LISTING.fullmatch(line)
    if not found or len(found["name"]) > _LONGEST_NAME or not found["name"][0].isalpha() or found["name"][0].islower():
        return None
    told = sentences(found["rest"] or "")
    if found["mark"] in (",", "，", ".", "。") and found.start("name") == 0 and not _CONTACT.search(line):
        return None  # With no number, bullet or opening hours, it is as likely to be prose: "However, ...".
    if found["mark"] in (",", "，"):
        told = told[1:] or told  # The address comes first.
    return Sight(found["name"].rstrip("."), _short(next((s for s in told if not _CONTACT.search(s)), "")), section)


def _named_in(turn: Turn, prose: list[Sight], place: str) -> list[Sight]:
    room = _SMALL_MODEL_TOKENS if turn.model.profile.small else _LARGE_MODEL_TOKENS
    text = clip(" ".join(each.about for each in prose), room)
    names = structured(turn, Names, prompt("plans.trip_sights"), text, purpose="plan", examples=[(_PROSE, _BERGEN)])
    return _traced(names.sights, prose, place)


def _by_capitals(prose: list[Sight], place: str) -> list[Sight]:
    proper_name = r"\b(?!(?:The|An?|In|At|See|Visit|Try) )(?:(?:[A-Z][\w'’-]+ )+[A-Z][\w'’-]+|[A-Z]\w+-\w+)"
    return _traced([name for each in prose for name in re.findall(proper_name, each.about)], prose, place)


def _traced(names: list[str], prose: list[Sight], place: str) -> list[Sight]:
    found: list[Sight] = []
    for name in (name.strip() for name in names):
        source = next((each for each in prose if name in each.about), None)
        if source and len(name) > 1 and not name.islower() and name.casefold() != place.casefold():
            about = _short(source.about)  # A sentence that names two sights is told once.
            found.append(Sight(name, "" if any(each.about == about for each in found) else about, source.section))
    return found


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_ABOUT else text[:_LONGEST_ABOUT].rsplit(" ", 1)[0] + "…"
