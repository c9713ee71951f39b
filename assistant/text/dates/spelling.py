"""The many spellings of a date's words, English and Chinese, brought to the one each that the grammar reads."""

import re
from collections.abc import Callable

from assistant.text.numerals import TENS, with_digits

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
    "sooner": "earlier",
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

_HAN_WEEKDAYS = dict(zip("一二三四五六日1234567", WEEKDAYS * 2, strict=True)) | {"天": "sun"}
_HAN_UNITS = {
    "秒": "second",
    "分": "minute",
    "刻": "quarter hour",
    "小时": "hour",
    "钟头": "hour",
    "天": "day",
    "日": "day",
}
_HAN_UNITS |= {"工作日": "workday", "周": "week", "月": "month", "年": "year"}
_HAN_UNIT = "|".join(_HAN_UNITS)
_AHEAD = {"上上": -2, "上": -1, "这": 0, "本": 0, "下": 1, "下下": 2}
_SIDES = {"前": "earlier", "后": "later", "内": "later", None: ""}
_HAN_WORDS = {
    "大后天": "day+3", "后天": "day+2", "大前天": "day-3", "前天": "day-2",
    "今天|今日|今儿|今(?=[早晚夜晨])|当天": "today", "明天|明日|明儿|次日|明(?=[早晚晨])": "tomorrow",
    "昨天|昨日|昨(?=[晚夜])": "yesterday",
    "今年": "year+0", "明年": "year+1", "后年": "year+2", "去年": "year-1", "前年": "year-2",
    "现在|此刻|目前|当前|马上|立刻|立即": "now",
    "凌晨|黎明": "dawn", "早上|早晨|上午|清晨|1?大?早|晨": "morning", "中午|正午": "noon", "下午|午后": "afternoon",
    "傍晚|黄昏": "evening", "午夜|半夜": "midnight", "晚上|夜里|夜间|夜晚|深夜|晚间|晚|夜": "night",
    "工作日": "weekday", "农历|阴历": "lunar", "北京时间": "beijing time", "到|至": "to",
    "的|在|于|和|及|、|。|吧|左右|大约|大概|整|白天|公历|阳历|时候|份|从|起|开始|[以之]?前": "",
}  # fmt: skip

Rewording = tuple[str, str | Callable[[re.Match[str]], str]]

# Weekdays and lunar months are spelt with numerals, which must not run into the hour or day that follows.
_BEFORE_DIGITS: tuple[Rewording, ...] = (
    ("^(?:再|稍微?)?[早晚]一点儿?$", "?"),  # A little earlier or later, not one o'clock.
    ("同[一样]的?个?时间", ""),
    ("星期|礼拜", "周"),
    (r"(?<=[上下这本每])一?个?(?=[周月])", ""),
    ("(上上|下下|[上下这本])周", lambda m: f" week{_AHEAD[m[1]]:+} 周"),
    ("(上上|下下|[上下这本])月", lambda m: f" month{_AHEAD[m[1]]:+} 月"),
    ("(每)?周(?:末|六日)", lambda m: " every weekend " if m[1] else " weekend "),
    (
        "周([一二三四五六日天1-7])[到至]周?([一二三四五六日天1-7])",
        lambda m: f" {_HAN_WEEKDAYS[m[1]]} to {_HAN_WEEKDAYS[m[2]]} ",
    ),
    (
        r"周((?:[一二三四五六日天1-7]、?)+?)(?=[一二两三四五六七八九十\d]{1,3}[点:]|[^一二三四五六日天1-7、]|$)",
        lambda m: f" {' '.join(_HAN_WEEKDAYS[each] for each in m[1] if each != '、')} ",
    ),
    (r"(?<=[+-]\d )周", ""),
    ("正月|大年(?=初)", " lunar 1月"),
    ("腊月", " lunar 12月"),
    ("冬月", " lunar 11月"),
    ("元月", "1月"),
    ("初([一二三四五六七八九十])", r"\1号 lunar "),
    ("廿", "二十"),
)
_AFTER_DIGITS: tuple[Rewording, ...] = (
    # Dates: 3月5日
    (r"(\d{4})年", r" \1 "),
    (r"(\d\d)年(?=\d+月)", r" 20\1 "),
    (r"(?<![\d个+-])(1[0-2]|0?[1-9]) ?月(?![后前])", lambda m: f" {MONTHS[int(m[1]) - 1]} 月"),
    (r"月 ?(\d+)(?![\d点:个])[日号]?", r"月 \1th day "),
    (r"(\d+)(?:号|日(?![以之]?[后前]))", r" \1th day "),
    ("最后1天", "底"),
    # Ranks, repeats, and ends of periods: 第二个周日, 每两周, 月底
    (r"(?:第(\d)|最后1)个? ?([a-z]{3})", lambda m: f" {m[1] + 'th' if m[1] else 'last'} {m[2]} of "),
    ("每?隔1?天1?次?", " every other day "),
    ("每(?:隔(?=\\d))?(\\d*)个?(半?)(" + _HAN_UNIT + ")钟?", lambda m: _every(m[1], m[2], m[3])),
    ("每个?", " every "),
    ("([月年]?)([底末初]|(?<=月)中(?!午)旬?)", lambda m: _edge(m[1], m[2])),
    (r"(?<=[a-z\d] )月", ""),
    # Times: 五点差十分, 三点半
    (
        r"差(1刻|\d+)分?(\d+)点|(\d+)点差(1刻|\d+)分?",
        lambda m: f" {(m[1] or m[4]).replace('1刻', '15')} minute to {m[2] or m[3]} ",
    ),
    (r"(\d+)[点时]钟?(?:过?(半|[13]刻|\d+)分?(?:\d+秒)?)?", lambda m: _time(m[1], m[2])),
    # Distances: 未来三天, 一个半小时后
    (rf"(?:未来|接下来|今后|最近)的?(\d+)个?({_HAN_UNIT})", lambda m: f" next {m[1]} {_HAN_UNITS[m[2]]} "),
    ("(?:未来|接下来|最近|这)的?几天|最近", " next 3 days "),
    ("这2天", " next 2 days "),
    (rf"(\d+)个?半个?({_HAN_UNIT})", r"\1.5\2"),
    (r"半个?月", "15天"),
    (rf"半个?({_HAN_UNIT})", r"0.5\1"),
    (rf"(?:推迟|推后|延后|延迟|顺延|[往向]后[推挪移]?|晚)(?=[\d.]+个?(?:{_HAN_UNIT}))", " later by "),
    (rf"(?:提前|提早|[往向]前[推挪移]?|早)(?=[\d.]+个?(?:{_HAN_UNIT}))", " earlier by "),
    (r"(?:连续|持续|1?共|为期)(?=\d)", " for "),
    (r"(\d+)次", r" \1 times "),
    (rf"([前后])([\d.]+个?(?:{_HAN_UNIT})钟?)", r"\2\1"),
    (
        rf"(?<![\d+-])([\d.]+) ?个?({_HAN_UNIT})钟?(?:[以之]?([前后内]))?",
        lambda m: f" {m[1]} {_HAN_UNITS[m[2]]} {_SIDES[m[3]]} ",
    ),
    (r"^((?: *[\d.]+ (?:quarter )?[a-z]+)+) +later", r"\1 hence"),  # On its own, 一小时后 counts from now.
    ("再?过(?= )", " in "),
    *((pattern, f" {english} ") for pattern, english in _HAN_WORDS.items()),
)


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


def numerals_reworded(text: str) -> str:
    """The first step, after which holidays can be picked out whole."""
    return with_digits(_reworded(text, _BEFORE_DIGITS))


def in_english(text: str) -> str:
    return _reworded(text, _AFTER_DIGITS)


def _reworded(text: str, rewordings: tuple[Rewording, ...]) -> str:
    if text.isascii():
        return text
    for pattern, english in rewordings:
        text = re.sub(pattern, english, text)
    return text


def _every(count: str, half: str, unit: str) -> str:
    if half:
        return {"小时": " every 30 minutes ", "年": " every 6 months "}.get(unit, "?")
    return " every weekday " if unit == "工作日" else f" every {count} {_HAN_UNITS[unit]} "


def _edge(unit: str, which: str) -> str:
    edge = {"初": "start", "中": "middle"}.get(which[0], "end")
    return f" {edge} of {_HAN_UNITS.get(unit, '')} "


def _time(hour: str, minutes: str | None) -> str:
    minute = {None: "0", "半": "30", "1刻": "15", "3刻": "45"}.get(minutes, minutes)
    return f" {hour}:{minute:0>2} "
