"""The many English spellings of a date's words, brought to one each."""

import re

from assistant.text.numerals import TENS

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")

_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_RANKS = {word: rank for rank, word in enumerate(_ORDINALS.split(), start=1)} | {"thirtieth": 30}
_UNIT = "(second|minute|hour|day|week|month|year)"

_MARKS = (
    (r"[,!?;()\"]|\.$|(?<=[a-z])\.(?= )", " "),
    ("@", " at "),
    ("&", " and "),
    (r"(?<![a-z])([ap])\.? ?m\b\.?", r" \1m "),
    (r"(?<=\d)([ap])\b", r" \1m"),
    (r"\b([01]?\d|2[0-3])h([0-5]\d)\b", r"\1:\2"),
    (r"(?<=[a-z])(?=\d)|(?<=\d)(?=[a-z])", " "),
    (r"(?<=\d) (?:st|nd|rd|th)\b", "th"),
    (r"(?<=\d)-(?=(?:min|hour|day|week|month|year))", " "),
    (r" (?:oh|o) (?=\d\b)", " 0"),
    (r"\s+", " "),
)
_WORDS = {
    "(mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs|ur)?days": r"every \1",
    "(mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs?|ur)?(?:day)?": r"\1",
    "(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)": r"\1",
    "tomm?orr?ow|tmrw?|tmw|tomoz?|2 morrow": "tomorrow",
    "tonight|tonite": "today night",
    "midday|mid day|lunch ?time|lunch|noonish": "noon",
    "mid night": "midnight",
    "nite|bed ?time": "night",
    "dinner ?time|dinner|supper": "evening",
    "breakfast|1th thing": "morning",
    r"(\d+) more": r"\1",
    "o clock": "oclock",
    "right now|right away|at the moment|currently|current|immediately|asap|as soon as possible": "now",
    "(?<=\\d )(?:secs?|s)|seconds": "second",
    "mins?|minutes|(?<=\\d )m": "minute",
    "hrs?|hours|(?<=\\d )h": "hour",
    "(?:business|working|work) ?days?|(?<=\\d )weekdays?": "workday",
    "days|(?<=\\d )d": "day",
    "wks?|weeks|(?<=\\d )w": "week",
    "mos?|months": "month",
    "yrs?|years|(?<=\\d )y": "year",
    "each": "every",
    "weekdays|every workday": "every weekday",
    "weekends": "every weekend",
    "daily|everyday": "every day",
    "nightly": "every night",
    "(hour|week|month|year)ly": r"every \1",
    "annually": "every year",
    "fortnightly|every fortnight": "every 2 week",
    "quarterly": "every 3 month",
    "every every": "every",
    "every half(?: an)? hour": "every 30 minute",
    "(?:early|late) ((?:\\w+ )?(?:morning|afternoon|evening|night))": r"\1",
    "(?:a |1 )?fortnight": "2 week",
    "(?:a )?couple(?: of)?": "2",
    "(next|coming) few": r"\1 3",
    f"half an? {_UNIT}|(?:an? )?half {_UNIT}": r"0.5 \1\2",
    "(?:a |1 )?quarter(?: of an)? hour": "15 minute",
    "3 quarters?(?: of an)? hour": "45 minute",
    f"(?:an?|another) {_UNIT}": r"1 \1",
    rf"(\d+) and a half {_UNIT}": r"\1.5 \2",
    rf"(\d+) {_UNIT} and a half": r"\1.5 \2",
    "a quarter": "quarter",
    "till?|until|through|thru": "to",
    "following": "next",
    "upcoming|this coming|this upcoming": "coming",
    "this past|previous": "last",
    "beginning": "start",
    "mid": "middle",
    "eod": "end of day",
    "eow": "end of week",
    "eom": "end of month",
    "eoy": "end of year",
    "approximately|roughly|circa": "around",
}


def ordinals_as_digits(text: str) -> str:
    def digits(found: re.Match[str]) -> str:
        tens = 10 * (TENS.split("|").index(found[1]) + 2) if found[1] else 0
        return f"{tens + _RANKS[found[2]]}th"

    # After a figure or an article, "second" is the unit.
    return re.sub(rf"\b(?:(twenty|thirty) )?(?!(?<=[\d] )second|(?<=\ba )second)({'|'.join(_RANKS)})\b", digits, text)


def in_standard_words(text: str) -> str:
    for pattern, standard in _MARKS:
        text = re.sub(pattern, standard, text)
    for pattern, standard in _WORDS.items():
        text = re.sub(rf"\b(?:{pattern})\b", standard, text)
    return text.strip()
