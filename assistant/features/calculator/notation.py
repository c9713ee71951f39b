"""Sums as people say them, in English and Chinese, rewritten in symbols."""

import re
from collections.abc import Callable

from assistant.text.numerals import with_digits

_N = r"(-?(?:\d+\.?\d*|\.\d+)|\([^()]*\))"
_SYMBOLS = str.maketrans({"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "⁄": "/", "[": "(", "]": ")"})
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_TAKES_A_LIST = re.compile(r"\b(?:min|max|sum|mean|average|avg|gcd|lcm|pow|comb|perm|root|log)\s*[(\[]")
_FRACTIONS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}

_REWRITES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    # Python's spellings, and words that add nothing
    (r"\bmath\.log\((?=[^,]*$)", "ln("),
    (r"\bmath\.|\bthe\b|[$€£¥]|(?<=\d) ?(?:dollars?|bucks|euros?|元|块钱?)", ""),
    (r"\*\*", "^"),
    (r"\(\(([^()]*,[^()]*)\)\)", r"(\1)"),
    ("π", "pi"),
    # Fractions and percentages
    (r"per ?cent\b(?! of .* is)", "%"),
    (rf"百分之{_N}", r"\1%"),
    (rf"{_N}分之{_N}", r"(\2/\1)"),
    (r"(?<![\d./])(\d+) (?:and )?(\d+/\d+)", r"(\1+\2)"),
    (r"(\d+) and a half", r"\1.5"),
    *((rf"(\d+)[ -]{word}s?\b(?! (?:power|root))", rf"(\1/{parts})") for word, parts in _FRACTIONS.items()),
    *((rf"\b(?:a )?{word}\b(?! (?:power|root))(?: an?\b)?", f"(1/{parts})") for word, parts in _FRACTIONS.items()),
    (rf"^what (?:%|percent|percentage) of {_N} is {_N}$", r"\2/\1 in %"),
    (
        rf"^{_N} (?:is what|as an?) (?:%|percent|percentage) of {_N}$|^{_N}[是占]{_N}的百分之(?:几|多少)?$",
        r"\1\3/\2\4 in %",
    ),
    (rf"^(?:%|percentage) (?:change|increase) from {_N} to {_N}$", r"(\2-\1)/\1 in %"),
    (r" (?:as an?|to|in) (?:%|percentage)$", " in %"),
    (rf"{_N} ?% (?:off(?: of)?|discount (?:on|of)|less than) {_N}", r"(\2-\1%)"),
    (rf"{_N} ?% more than {_N}", r"(\2+\1%)"),
    (r"% (?:tip|tax|vat|interest) (?:on|of|for)(?: an?\b)?", "% *"),
    # Orders, such as "divide 6 by 3"
    (rf"^(?:increase|raise) (.+) by {_N}|^add {_N}(%?) (?:to|and) (.+)", r"\1\5 + \2\3\4"),
    (rf"^(?:decrease|reduce) (.+) by {_N}|^subtract {_N}(%?) from (.+)", r"\1\5 - \2\3\4"),
    (rf"^(?:multiply|product of) {_N} (?:by|and) {_N}$", r"\1*\2"),
    (rf"^(?:divide|split) {_N} (?:by|between|among) {_N}$", r"\1/\2"),
    (rf"^difference between {_N} and {_N}$", r"abs(\1-\2)"),
    (r"\b(?:average|avg)\b", "mean"),
    (r"^(sum|mean|min|max|gcd|lcm) of (.+)", lambda m: f"{m[1]}({re.sub(',? and ', ', ', m[2])})"),
    # Roots and powers
    (r"square ?root(?: of)?|√|根号", " sqrt "),
    (r"cubed? root(?: of)?|∛", " cbrt "),
    (rf"(\d+)(?:th|rd|nd) root of {_N}", r"root(\2,\1)"),
    (rf"{_N}(?:的(?:算术)?平方根|开平?方|开根号?)", r"sqrt(\1)"),
    (rf"{_N}(?:的立方根|开立方)", r"cbrt(\1)"),
    (rf"\bsquare of {_N}", r"\1^2"),
    (rf"\bcube of {_N}", r"\1^3"),
    (r" squared\b|的平方", "^2"),
    (r" cubed\b|的立方", "^3"),
    (rf"的{_N}次[方幂]|(?:raised )?to +(\d+)(?:st|nd|rd|th)(?: power)?", r"^\1\2"),
    (r"(?:raised )?to +power(?: of)?|raised to", "^"),
    # Functions
    (r"(?<=\d) factorial\b|的阶乘", "!"),
    (rf"{_N} choose {_N}", r"comb(\1,\2)"),
    (r"\bnatural log(?:arithm)?", "ln"),
    (r"\barc(sin|cos|tan)", r"a\1"),
    (r"\b(sin|cos|tan)(?:e|ine|gent)\b", r"\1"),
    (rf"\blog(?:arithm)? base {_N} of {_N}", r"log(\2,\1)"),
    (r"\blog(?:arithm)?(?: of)? +([\d.]+)", r"log(\1)"),
    (r"\blog\((?![^()]*(?:\([^()]*\)[^()]*)*,)", "log10("),
    (r"(?<=[a-z]) of\b", ""),
    (r"(?<=\d) ?(?:degrees?\b|deg\b|度)", "°"),
    # Operators come last, since "of" and 的 are also parts of the forms above
    (r"打(\d)(\d?)折", r"*0.\1\2"),
    ("的1半", "/2"),
    (r"\bplus\b|加上?", "+"),
    (r"\b(?:minus|negative|take away)\b|减去?|负", "-"),
    (r"\b(?:divided by|over|out of)\b|除以", "/"),
    (r"\b(?:times|multiplied by|of)\b|(?<=[\d)%]) ?(?<!\b0)x ?(?=[\d(.-])|乘[以上]?|的", "*"),
    (r"\b(?:twice|double)\b", "2*"),
    ("倍", ""),
    (r"\bmodulo\b|% ?(?=[\d(.])", " mod "),
    (r"\s+", " "),
)


def with_plain_numbers(text: str) -> str:
    """Without number words or thousands separators. In a list of arguments, a comma separates."""
    text = re.sub(
        r"(?<=[零一二三四五六七八九十百\d])点([零一二三四五六七八九\d]+)",
        lambda m: "." + "".join(map(with_digits, m[1])),
        text,
    )
    text = with_digits(text.translate(_SYMBOLS))
    if _TAKES_A_LIST.search(text.lower()) and not re.search(r"\d,0\d\d", text):
        return text
    return _THOUSANDS.sub(lambda found: found[0].replace(",", ""), text)


def in_symbols(text: str) -> str:
    text = text.lower()
    for pattern, symbols in _REWRITES:
        text = re.sub(pattern, symbols, text).strip()
    return text
