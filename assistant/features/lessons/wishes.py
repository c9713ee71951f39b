"""The wishes that code can read in a clause, and later carry out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from assistant.errors import BadArguments
from assistant.phrases import say
from assistant.text.numerals import TENS, with_digits


class Wish(NamedTuple):
    subject: str
    """Two wishes on one subject contradict each other."""
    value: str


class _Choice(NamedTuple):
    """Words that ask for one value, or for its opposite after "don't" or "too"."""

    words: str
    subject: str
    value: str
    opposite: str = ""


_LANGUAGES = {
    "English": "英[文语]",
    "Chinese": "mandarin|中文|汉语",
    "French": "法[文语]",
    "German": "德[文语]",
    "Spanish": "西班牙[文语]",
    "Italian": "意大利[文语]",
    "Portuguese": "葡萄牙[文语]",
    "Russian": "俄[文语]",
    "Japanese": "日[文语]",
    "Korean": "韩[文语]",
}
_CHOICES = (
    *(
        _Choice(rf"(?<!plain )(?<!simple )(?<!british )(?<!american )(?:{name}|{others})", "language", name)
        for name, others in _LANGUAGES.items()
    ),
    _Choice(r"fahrenheit|°f\b|华氏度?", "units", "fahrenheit", "celsius"),
    _Choice(r"celsius|celcius|centigrade|°c\b|摄氏度?", "units", "celsius", "fahrenheit"),
    _Choice(r"\bimperial|\b(?:us|american) (?:customary|units)|英制", "units", "imperial", "metric"),
    _Choice(r"\bmetric\b|\bsi units|公制", "units", "metric", "imperial"),
    _Choice(r"\bmiles\b|英里", "distance", "miles", "kilometres"),
    _Choice(r"kilomet(?:re|er)s|\bkm\b|公里|千米", "distance", "kilometres", "miles"),
    _Choice(r"\bnumbered|\bnumber (?:the|your|each|all)\b|编号|序号", "format", "numbered", "prose"),
    _Choice(
        r"\bbullet(?:s|ed|[ -]points?)?\b|\blists\b|(?:as|in) a list\b|要点|列表|分点", "format", "bullets", "prose"
    ),
    _Choice(r"\bmarkdown|\bformatting", "format", "", "prose"),
    _Choice(r"plain (?:text|prose)|\bprose\b|纯文本", "format", "prose"),
    _Choice(r"\bemojis?\b|emoticons|表情(?:符号)?", "emoji", "", "none"),
    _Choice(r"exclamation (?:mark|point)s?|[感惊]叹号", "exclamations", "", "none"),
    _Choice(r"lower[ -]?case|小写", "case", "lower"),
    _Choice(r"upper[ -]?case|all caps|capital letters|大写", "case", "upper"),
    _Choice(
        r"\b(?:short|brief|concise|terse|succinct)(?:er|ly)?\b|to the point|fewer words"
        r"|less (?:detail|text|wordy|verbose)|简短|简洁|简略|精简|短",
        *("length", "brief", "detailed"),
    ),
    _Choice(
        r"\b(?:long(?:er)?|lengthy|wordy|verbose|long-winded|(?<=too )much$|rambl\w+"
        r"|detailed|details?|thorough(?:ly)?)\b"
        r"|详细|啰嗦|罗嗦|冗长|废话|长",
        *("length", "detailed", "brief"),
    ),
)
_VAGUE_NUMBERS = {"a": "1", "single": "1", "couple of": "2", "few": "3", "几": "3"}
_COUNT = (
    rf"(?<![a-z])(?!a word)(?P<count>\d{{1,3}}|{'|'.join(_VAGUE_NUMBERS)}|[一二两三四五六七八九十百]+"
    rf"|(?:(?:{TENS}|one|two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|hundred)[ -]?)+)"
    r"[ -]?(?:(?:short|single|brief|个) ?)?"
    r"(?:(?P<sentences>sentences?|line(?:rs?|s)?\b|句话?|行)|(?P<words>words?\b|词)|(?P<characters>characters|字))"
)
_CURRENCY = (
    r"\b(?:(?:us|new zealand|hong kong|singapore|swiss|british|\w+(?:ian|can|ese|ish|ean)) )?"
    r"(?:dollars|euros?|pesos|yen|yuan|francs|rupees|kron(?:er|or)|(?:pounds )?sterling|(?<=british )pounds)\b"
    r"|(?-i:\b(?!ALL|CUP|PHP|TOP|TRY)[A-Z]{3}\b)|人民币|英镑|[美欧日港澳加韩]元"
)
_WORD = r"(?P<named>(?-i:[A-Z])[\w!]*|(?<=word )[\w!]+)"
_QUOTED = r"""["“‘「'](?P<quoted>[^"“”「」]{1,40})["”’」']"""
_PLACE = r"(?!(?:that|this|it|there|here|my)\b)(?P<named>[^\W\d][\w .'-]{1,40}?)"
# Each holds words of the user's own, as `named` or `quoted`.
_NAMED = (
    ("home_city", rf"^my (?:home|default) ?(?:city|town|location) is {_PLACE}$"),
    ("home_city", rf"^(?:set|change) my (?:home |default )?(?:city|town|location) to {_PLACE}$"),
    ("home_city", rf"^(?:use|assume|default to) {_PLACE} (?:as my (?:\w+ )?(?:city|location)|for (?:the )?weather)$"),
    ("home_city", rf"^(?:我的)?(?:(?:默认|常住)城市(?:是|设为|用)|查?天气默认[查用是]?){_PLACE}$"),
    ("name", r"^(?:call me|address me as|(?:叫|称呼)我) ?(?!(?:at|in|on|an?|back|when|if|later|tomorrow)\b|.*[起点])"
     r"(?P<named>[^\W\d]+(?:\.? [^\W\d]+)?)$"),
    ("opening", rf"^(?:(?:start|begin|open)\b[a-z ]* with (?:the \w+ )?|.{{0,6}}以(?=.*开头))"
     rf"(?:{_QUOTED}|{_WORD})(?:开头)?$"),
    ("closing", rf"^(?:(?:end|finish|close|sign)\b[a-z ]* with (?:the \w+ )?|.{{0,6}}以(?=.*结尾))"
     rf"(?:{_QUOTED}|{_WORD})(?:结尾)?$"),
)  # fmt: skip
_UNWANTED_WORDS = rf"(?:(?:say(?:ing)?|us(?:e|ing)|说|用) ?(?:the \w+ )?{_QUOTED}|the word (?P<named>[\w-]+))$"
_NEGATION = (
    r"\b(?:don'?t|do not|not|never|no|stop|quit|avoid|without|skip|drop|hate|dislike|enough|too|leave out)\b"
    r"|(?<!特)别|不要|不用|不许|不喜欢|讨厌|少|太|过于"
)


def wishes_in(clause: str) -> list[tuple[Wish, re.Match[str]]]:
    """Each wish with the words that gave it, at most one on a subject. An empty value lifts an earlier wish."""
    for subject, pattern in [("avoid {}", _UNWANTED_WORDS)] if re.match(_NEGATION, clause, re.I) else _NAMED:
        if match := re.search(pattern, clause, re.I):
            value = match.groupdict().get("quoted") or match["named"]
            return [(Wish(subject.format(value.lower()), value), match)]
    found: dict[str, tuple[Wish, re.Match[str]]] = {}
    for choice, match in _choices_in(clause):
        negated = re.search(_NEGATION, clause[: match.start()], re.I)
        found.setdefault(choice.subject, (Wish(choice.subject, choice.opposite if negated else choice.value), match))
    return list(found.values())


def _choices_in(clause: str) -> Iterator[tuple[_Choice, re.Match[str]]]:
    match = re.search(_COUNT, clause, re.I)
    count = match and (_VAGUE_NUMBERS.get(match["count"].lower()) or with_digits(match["count"]).strip(" -"))
    if match and count and re.fullmatch(r"[1-9][0-9]{0,2}", count):
        limit = f"{count} {match.lastgroup}"
        # "Never more than two sentences" sets a limit, and "stop using two sentences" lifts it.
        is_a_bound = re.search(r"than|over|exceed|beyond|past|超过|多于", clause, re.I)
        yield _Choice(_COUNT, "length", limit, limit if is_a_bound else ""), match
    if (match := re.search(_CURRENCY, clause, re.I)) and (code := _currency_code(match[0])):
        yield _Choice(_CURRENCY, "currency", code), match
    for choice in _CHOICES:
        if match := re.search(choice.words, clause, re.I):
            yield choice, match


def _currency_code(words: str) -> str:
    from assistant.features.currency.names import currency_code

    try:
        return currency_code(words)
    except BadArguments:
        return ""


def in_words(wish: Wish) -> str:
    """The wish as an instruction."""
    subject = wish.subject.partition(" ")[0]
    if subject == "length" and " " in wish.value:
        count, unit = wish.value.split()
        return say("lessons.one_sentence") if wish.value == "1 sentences" else say(f"lessons.most_{unit}", count=count)
    if subject in ("currency", "language", "home_city", "name", "opening", "closing", "avoid"):
        return say(f"lessons.{subject}", value=wish.value)
    return say(f"lessons.{subject}_{wish.value}")
