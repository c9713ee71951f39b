"""Reading what the user says about how to answer. It takes only what is unmistakable, and calls no model."""

import re
from collections.abc import Iterator

from msgspec import Struct, structs

from assistant.memory.terms import keywords, sentences
from assistant.reasoning.learning.wishes import Wish, wishes_in

LONGEST_REMARK = 500
"""Longer text is likelier to be pasted than typed."""

_ONCE = (
    r"\b(?:this (?:time|once|one)|just once|for now|right now|for (?:this|that|today)|in this|today|tonight)\b"
    r"|这一?次|这回|这[一个]?条|暂时|今天"
)
_LASTING = (
    r"\b(?:from (?:now|here) on(?:wards?)?|going forward|in (?:the )?future(?! \w)|^in (?:the )?future|henceforth"
    r"|^always|(?<=, )always|(?<=and )always|always$|by default|every time$"
    r"|at all times|next time$|^next time|any ?more|ever again)\b"
    r"|^(?:从今|从此)?以后|以后都|今后|往后|从现在(?:开始|起)|下次|一律|总是|永远|始终|每次"
)
_OUTSIDE_QUOTES = r'(?=(?:[^"“”]*["“][^"“”]*["”])*[^"“”]*$)'
_STOP = (
    r"(?:stop|quit) (?:say|us|add|apologi[sz]|ask|giv|be|writ|suggest|tell|call|putt|repeat|explain|includ|recommend"
    r"|mention|start|end|answer|offer|show|talk)ing"
)
_LASTING_IN_ITSELF = (
    rf"^(?:never|{_STOP}|no more|enough with)\b|\b(?:every|each|all(?: of)?(?: your)?|your) "
    r"(?:answers|replies|responses)\b|\b(?:every|each) (?:answer|reply|response)\b|别再|不要再|默认"
)
_PADDING = (
    r"(?:(?:ok(?:ay)?|please|pls|hey|also|and|but|so|oh|btw|by the way|actually|just|thanks|thank you|sorry|remember"
    r"(?: that| to)?|make sure (?:to|you)|try to|(?:can|could|would|will) you|you (?:should|must|need to)"
    r"|i(?:'d| would)? (?:want|like|need|prefer) you to)\b"
    r"|请|麻烦你?|你?能不能|记住|好的|另外|还有|我希望你|你(?=[以要别不]))"
)
_OBJECTION = (
    r"(?:(?:no+|nope|wrong)(?= ?[,.!:-]| use\b)|i (?:said|told you(?: to)?)\b|不对|不是(?=，)|不(?=，)|错了|我说过?了)"
)
_DIRECTIVE = (
    r"(?:(?:do not|don'?t|never|only) (?:ever )?)?(?:answer|reply|respond|use|write|give|show|include|add|mention|say"
    r"|call me|address|end|finish|start|begin|sign|explain|keep|be|put|format|suggest|recommend|list|cite|speak|talk"
    r"|avoid|skip|tell|assume|spell|round|convert|apologi[sz]e|ask|provide|make|limit|stick|switch|default|quote"
    r"|number|leave|drop|offer|greet|refer|express|report|display|set|change|go|get to|stay|translate|prefer)\b"
    rf"|{_STOP}|no (?!prob|worr|thank|way|idea)|enough with"
    r"|(?![我他她它]).{0,6}?(?:用|回答|回复|说|叫我|称呼|别|不要|给|写|保持|加上|推荐|简短|简洁|详细|控制|以.+[开结])"
)
_SETS_THE_MANNER = (
    r"(?:only )?(?:answer|reply|respond|use|keep|be|speak|talk|call me|address|switch|stick|default|set|change|avoid"
    r"|limit|get to|do not|don'?t|no)\b|(?:give|show)(?: me)? (?:the )?(?:temperatures|prices|distances|\w+ answers)"
    r"|[^\0-\x7f]"
)
_OWN_HABIT = (
    r"i(?:'d| would| do| really| much| only| usually| always)* (?:use|prefer|rather|like|think in|work in|hate|dislike"
    r"|don'?t (?:like|use|want)|do not (?:like|use|want))\b|my (?:\w+ )?(?:currency|city|town|hometown|location) is"
    r"|我(?:平时|一般|都|只|更|比较)*(?:习惯|用|使用|喜欢|不喜欢|讨厌)|我的(?:默认|常住)"
)
_COMPLAINT = (
    r"(?:(?:that|this|it|you|your \w+|(?:that|the) (?:answer|reply|response))(?:'s|'re| is| was| are| were) )?"
    r"(?:\w+ly |way |far |much |still |a (?:bit|little) )*too (?:many |much )?\w+"
    r"|(?:你的?|这个?)?(?:回答|回复|说得|写得)?(?:也|还是)?(?:太|过于)"
)
_OCCASION = (
    r"(?:i ask(?: you)?(?: about| for| to)?|we (?:talk about|discuss)"
    r"|you(?= (?:write|give|explain|suggest|show|translate|summari[sz]e|recommend|mention|list|answer|reply)))"
)
_TOPICS = (
    rf"^(?:when(?:ever)?|if|every time|any time) {_OCCASION} "
    r"(?P<topic>[^,]+?)(?:, ?| (?=always|never|please|use|give|keep|answer|include))",
    rf",? when(?:ever)? {_OCCASION} (?P<topic>.+)$",
    r"^(?:for|on|with) (?:all )?(?P<topic>[^,]+) questions,? ",
    r"^(?:当|每当|如果)?(?:我问你?到?|涉及|聊到)(?P<topic>.+?)(?:的问题|问题)?(?:的时候|时|，)，?",
)
_CLAUSE_BREAK = (
    rf"(?:\s*[,;，；]\s*(?:and |but )?| [-–—] | (?:and|but) (?={_DIRECTIVE})| (?=because |since )){_OUTSIDE_QUOTES}"
)
_REJECTED = r",? (?:not|instead of|rather than|over) (?!more|longer|\d|exceed|use|to\b).*|，?而?不是.*"
# Words about answering itself. Whatever else a clause names is what it is about.
_MANNER = (
    r"(?i)\b(?:answer|repl|respon|question|explanation|message\b|thing|everything|anything|us[ei]|giv|show|keep|stick"
    r"|switch|writ|speak|talk|limit|mak|put|format|get|go|stay|tell|say|express|report|display|quot|convert|includ|add"
    r"|prefer|rather|like|want|think|work|hate|dislike|never|stop|quit|avoid|without|skip|drop|leave|enough|default"
    r"|every|single|less|fewer|max|under|below|within|longer|exceed|bit|little|lot|far|super|extra|nice|sweet|plain"
    r"|unit|system|scale|degree|temperature|measure|distance|price|cost|amount|money|currenc|language|letter|point"
    r"|list|step|form|style|text|possible|instead|meant?|dont|one|two|three)\w*|\w+ly\b"
    r"|回答|回复|问题|说话|使用|习惯|喜欢|讨厌|平时|一般|温度|气温|单位|距离|价格|金额|货币|显示|表示|保持|控制|尽量|所有|全部|超过"
    r"|以内|之内|最多|交流|形式|格式|一[点些]|过于|默认|[用说写给要别再只更太得点些跟吧多少个把成来]"
)


class Remark(Struct, frozen=True):
    sentence: str
    """As it was typed."""
    words: str
    """The instruction alone."""
    lasting: bool
    wish: Wish | None = None
    scope: str = ""


def read_remarks(text: str, *, as_feedback: bool = False) -> list[Remark]:
    """The instructions in what the user typed. `as_feedback` says that it was given as a comment on an answer."""
    if len(text) > LONGEST_REMARK:
        return []
    said = [each.strip() for each in sentences(own_words(text)) if each.strip()]
    alone = sum(bool(keywords(each)) for each in said) == 1 and own_words(text) == text
    remarks: list[Remark] = []
    for sentence in said:
        objected = as_feedback or bool(re.match(_OBJECTION, text.lstrip(), re.I))
        remarks += _read(sentence, objected=objected, alone=alone)
    return remarks


def is_for_once(text: str) -> bool:
    return bool(re.search(_ONCE, text, re.I))


def own_words(text: str) -> str:
    """What follows a colon or a fence is material to work on, unless the words before it only announce a rule."""
    lead, *rest = re.split(r":\s|：|```|\n>|\n\n", text, maxsplit=1)
    announces = not _trimmed(re.sub(rf"{_LASTING}|\b(?:new )?rule\b|\bnote\b", "", lead, flags=re.I)) if rest else False
    return text if announces else lead


def _read(sentence: str, *, objected: bool, alone: bool) -> Iterator[Remark]:
    body = _trimmed(sentence.replace("’", "'"))
    if is_for_once(body) and not re.search(r"from now on|以后", body, re.I):
        return
    body, marked = re.subn(f"(?:{_LASTING}){_OUTSIDE_QUOTES}", " ", body, flags=re.I)
    body, scope = _without_topic(_trimmed(body))
    marked = marked or bool(scope or re.search(_LASTING_IN_ITSELF, body, re.I))
    openings = f"{_DIRECTIVE}|{_OWN_HABIT}|{_COMPLAINT}"
    clauses = [_trimmed(each) for each in re.split(_CLAUSE_BREAK, re.sub(_REJECTED, "", body, flags=re.I), flags=re.I)]
    if not (marked or objected or len(body) < 80) or re.search(r"[吗呢]$|什么|怎么|多少|哪", body):
        return
    remark = Remark(sentence, body, bool(marked), scope=scope)
    found, unread = [], []
    for clause in clauses:
        opens = bool(re.match(openings, clause, re.I))
        # Beside other talk, a bare "be brief" is for that request; "too long" or "I use Celsius" is not.
        bare = alone and len(clauses) == 1 and re.match(_SETS_THE_MANNER, clause, re.I)
        firm = opens and bool(objected or bare or re.match(f"{_OWN_HABIT}|{_COMPLAINT}", clause, re.I))
        if opens or len(clause.split()) <= 4:
            found += (wished := list(_wished(remark, clause, firm=firm, objected=objected)))
            unread += [clause] if not wished and re.match(_DIRECTIVE, clause, re.I) else []
    yield from found
    # In the midst of a story, "always" gives no order.
    if unread and marked and (re.match(openings, body, re.I) or "always" not in sentence.lower()):
        yield structs.replace(remark, words=", ".join(unread) if found else body)


def _wished(remark: Remark, clause: str, *, firm: bool, objected: bool) -> Iterator[Remark]:
    wishes = list(wishes_in(clause))
    rest = clause
    for _, match in wishes:
        rest = rest[: match.start()] + "\0" * len(match[0]) + rest[match.end() :]
    before, _, after = rest.partition("\0")
    if _topic_of(rest) and not (remark.lasting and re.match(f"{_DIRECTIVE}|{_OWN_HABIT}", clause, re.I)):
        return
    scope = remark.scope or _topic_of(" ".join((before, *re.split(r"\b(?:for|about|on|in)\b", after, maxsplit=1)[1:])))
    points_back = re.search(
        r"\b(?:it|that|this|them|again)\b(?!'s| is| was| answer)|它|这段|重新|再(?:说|写)", clause, re.I
    )
    for wish, _ in wishes:
        if wish.subject == "language" and re.fullmatch(rf"(?:{_OWN_HABIT})[ \0]+", rest, re.I):
            continue  # "I like French" is about the user.
        lasting = remark.lasting or (firm and not points_back) or (objected and wish.subject == "units")
        yield Remark(remark.sentence, clause, lasting, wish, scope)


def _topic_of(text: str) -> str:
    return " ".join(word for word in keywords(re.sub(_MANNER, " ", text)) if len(word) > 1 and not word.isdigit())


def _without_topic(body: str) -> tuple[str, str]:
    for pattern in _TOPICS:
        if match := re.search(pattern, body, re.I):
            return _trimmed(body[: match.start()] + body[match.end() :]), _topic_of(match["topic"])
    return body, ""


def _trimmed(text: str) -> str:
    """Without the courtesies and punctuation at either end."""
    text = re.sub(rf"^(?:[\s,.:!，。：！-]|{_PADDING}|{_OBJECTION})+", "", text, flags=re.I)
    text = re.sub(r"(?:[\s,.!?，。！？吧啊哦]|\b(?:please|pls|thanks|ok(?:ay)?)|好吗|谢谢)+$", "", text, flags=re.I)
    return " ".join(text.split())
