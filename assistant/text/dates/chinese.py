"""Chinese words for dates and times, reworded as the English that the grammar reads."""

import re
from collections.abc import Callable

from assistant.text.dates.spelling import MONTHS, WEEKDAYS
from assistant.text.numerals import with_digits

_WEEKDAYS = dict(zip("一二三四五六日1234567", WEEKDAYS * 2, strict=True)) | {"天": "sun"}
_UNITS = {
    "秒": "second",
    "分": "minute",
    "刻": "quarter hour",
    "小时": "hour",
    "钟头": "hour",
    "天": "day",
    "日": "day",
}
_UNITS |= {"工作日": "workday", "周": "week", "月": "month", "年": "year"}
_UNIT = "|".join(_UNITS)
_AHEAD = {"上上": -2, "上": -1, "这": 0, "本": 0, "下": 1, "下下": 2}
_SIDES = {"前": "earlier", "后": "later", "内": "later", None: ""}
_WORDS = {
    "大后天": "day+3", "后天": "day+2", "大前天": "day-3", "前天": "day-2",
    "今天|今日|今儿|今(?=[早晚夜晨])|当天": "today", "明天|明日|明儿|次日|明(?=[早晚晨])": "tomorrow",
    "昨天|昨日|昨(?=[晚夜])": "yesterday",
    "今年": "year+0", "明年": "year+1", "后年": "year+2", "去年": "year-1", "前年": "year-2",
    "现在|此刻|目前|当前|马上|立刻|立即": "now",
    "凌晨|黎明": "dawn", "早上|早晨|上午|清晨|1?大?早|晨": "morning", "中午|正午": "noon", "下午|午后": "afternoon",
    "傍晚|黄昏": "evening", "午夜|半夜": "midnight", "晚上|夜里|夜间|夜晚|深夜|晚间|晚|夜": "night",
    "工作日": "weekday", "农历|阴历": "lunar", "北京时间": "beijing time", "到|至": "to",
    "的|在|于|和|及|、|。|左右|大约|大概|整|白天|公历|阳历|时候|份|从|起|开始|[以之]?前": "",
}  # fmt: skip

Rewording = tuple[str, str | Callable[[re.Match[str]], str]]

# Weekdays and lunar months are spelt with numerals, which must not run into the hour or day that follows.
_BEFORE_DIGITS: tuple[Rewording, ...] = (
    ("星期|礼拜", "周"),
    (r"(?<=[上下这本每])一?个?(?=[周月])", ""),
    ("(上上|下下|[上下这本])周", lambda m: f" week{_AHEAD[m[1]]:+} 周"),
    ("(上上|下下|[上下这本])月", lambda m: f" month{_AHEAD[m[1]]:+} 月"),
    ("(每)?周(?:末|六日)", lambda m: " every weekend " if m[1] else " weekend "),
    (
        "周([一二三四五六日天1-7])[到至]周?([一二三四五六日天1-7])",
        lambda m: f" {_WEEKDAYS[m[1]]} to {_WEEKDAYS[m[2]]} ",
    ),
    (
        r"周((?:[一二三四五六日天1-7]、?)+?)(?=[一二两三四五六七八九十\d]{1,3}[点:]|[^一二三四五六日天1-7、]|$)",
        lambda m: f" {' '.join(_WEEKDAYS[each] for each in m[1] if each != '、')} ",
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
    ("每(?:隔(?=\\d))?(\\d*)个?(半?)(" + _UNIT + ")钟?", lambda m: _every(m[1], m[2], m[3])),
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
    (rf"(?:未来|接下来|今后|最近)的?(\d+)个?({_UNIT})", lambda m: f" next {m[1]} {_UNITS[m[2]]} "),
    ("(?:未来|接下来|最近|这)的?几天|最近", " next 3 days "),
    ("这2天", " next 2 days "),
    (rf"(\d+)个?半个?({_UNIT})", r"\1.5\2"),
    (r"半个?月", "15天"),
    (rf"半个?({_UNIT})", r"0.5\1"),
    (rf"([前后])([\d.]+个?(?:{_UNIT})钟?)", r"\2\1"),
    (
        rf"(?<![\d+-])([\d.]+) ?个?({_UNIT})钟?(?:[以之]?([前后内]))?",
        lambda m: f" {m[1]} {_UNITS[m[2]]} {_SIDES[m[3]]} ",
    ),
    ("再?过(?= )", " in "),
    *((pattern, f" {english} ") for pattern, english in _WORDS.items()),
)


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
    return " every weekday " if unit == "工作日" else f" every {count} {_UNITS[unit]} "


def _edge(unit: str, which: str) -> str:
    edge = {"初": "start", "中": "middle"}.get(which[0], "end")
    return f" {edge} of {_UNITS.get(unit, '')} "


def _time(hour: str, minutes: str | None) -> str:
    minute = {None: "0", "半": "30", "1刻": "15", "3刻": "45"}.get(minutes, minutes)
    return f" {hour}:{minute:0>2} "
