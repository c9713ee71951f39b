"""Finding the date inside a sentence."""

import re
from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from assistant.errors import BadArguments
from assistant.text.dates.reading import When, read_when
from assistant.text.dates.spelling import MONTHS

_TOKEN = re.compile(r"[A-Za-z\d]+(?:[-:./'’][A-Za-z\d]+)*|\S")
_MONTH = f"(?:{'|'.join(MONTHS)})[a-z]*"
# Words that are about time wherever they stand, unlike "may", "sat" or a bare number.
_CUE = re.compile(
    r"(?i)\b(?:today|tonight|tomorrow|yesterday|noon|midnight|weekend|(?:mon|tues|wednes|thurs|fri|satur|sun)days?"
    r"|(?:next|this|last|every) (?:weekday|day|week|month|year|morning|afternoon|evening|night)|christmas|easter"
    r"|(?:in|within|every) [\w ]{1,12}? (?:second|min|minute|hour|day|week|month|year)s?"
    r"|at \d\d?|\d\d?(?::\d\d)? ?[ap]m|\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{4}"
    r"|january|february|april|june|july|august|september|october|november|december|(?-i:(?<=\S )(?:March|May))"
    rf"|\d\d?(?:st|nd|rd|th)? (?:of )?{_MONTH}|in {_MONTH}|{_MONTH}(?=\.? \d))\b"
    r"|[今明后昨每][天日晚早年]|[上下这本每]个?(?:周|星期|礼拜|月)|(?:周|星期|礼拜)[一二三四五六日天末]"
    r"|[\d一二三四五六七八九十]月|[上中下]午|[早晚]上|\d点|(?:分钟|小时|天|周)[以之]?后|春节|国庆|中秋|元旦"
)
_JOINING = r"and|of|time|due|to|for|about|\W|[的和到起前]"
_NOT_FIRST = re.compile(rf"(?i){_JOINING}|[整份]")
_NOT_LAST = re.compile(rf"(?i){_JOINING}|at|around|by|before|on|the|in|this|from|next|last|[在从早]")
_REACH = 8  # Tokens on either side of a cue.


class Mention(Struct, frozen=True):
    start: int
    end: int
    when: When


def find_when(sentence: str, now: datetime) -> Mention | None:
    """The first date or time that the sentence mentions, with all the words that belong to it."""
    tokens = list(_TOKEN.finditer(sentence))
    for cue in _CUE.finditer(sentence):
        starts = [each for each in tokens if each.start() <= cue.start()][-_REACH:]
        ends = [each for each in tokens if each.end() >= cue.end()][:_REACH]
        spans = [
            (first.start(), last.end())
            for first in starts
            for last in ends
            if not (_NOT_FIRST.fullmatch(first[0]) or _NOT_LAST.fullmatch(last[0]))
        ]
        for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
            with suppress(BadArguments):
                when = read_when(sentence[start:end], now)
                if not (when.timed and _has_stray_number(sentence[start:end], when, now)):
                    return Mention(start, end, when)
    return None


def _has_stray_number(phrase: str, when: When, now: datetime) -> bool:
    """In "take bus 5 tomorrow", the 5 is not a time."""
    shorter = re.sub(r"^\d+ (?![ap]\.?m)|(?<!\bat)(?<!\bby)(?<!around) \d+$", "", phrase)
    with suppress(BadArguments):
        return shorter != phrase and read_when(shorter, now).day == when.day
    return False
