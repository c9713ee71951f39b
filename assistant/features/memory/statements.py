"""The clauses of a message in which the user tells something about themselves. Questions and small talk have none."""

import re

from assistant.features.memory.secrets import holds_secret
from assistant.features.memory.topics import WHEN, is_certain, topic_of
from assistant.text.terms import is_han, keywords, sentences

_LONGEST_MESSAGE = 1500  # Anything longer was pasted, and its "I" may be anyone.
_LONGEST_CLAUSE = 200


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_QUOTED = _pattern(
    r"(?s:```.*?(```|$))|(?m:^\s*>.*)"
    r'|(?<![^\s:：(])"[^"]*\b(I|my)\b[^"]*"|“[^”]*(\bI\b|\bmy\b|我)[^”]*”|「[^」]*」'
)
# What follows these is material to work on, or make-believe.
_NOT_THEIR_OWN = _pattern(
    r"(?s)(\b(translate|rewrite|rephrase|proofread|summari[sz]e|pretend|imagine|suppose|role-?play|let'?s say|act as)\b"
    r"|\b(wrote|writes|said|says|this|following|text|e-?mail|message|letter|sentence|grammar)\b[^.:\n]{0,40}:"
    r"|\b(he|she|they) (wrote|said|says)\b|(?m:^(dear \w|from:|subject:))"
    r"|翻译|改写|润色|假设|假如|假装|扮演|(说|写道|下面|以下|这段|这句)[^。：\n]{0,15}[：:]).*"
)
_VERB = r"(?:live|work|like|love|enjoy|hate|have|am)\b"
_ASKING = (
    r"(?:what|how|where|when|which|who|why|can|could|would|will|do|does|is|are|should|any|please|tell|give|remind)\b"
)
_BREAK = _pattern(
    rf"[;；，]|(?:, | [-–—] |,? (?:and|but|so|because) )(?=(?:now |actually )?(?:i|my)\b|{_ASKING})"
    rf"|,? (?:and|but) (?={_VERB})|, (?=\d+ years old)| (?=i(?: am|'m) \d+$)"
    r"|(?:而且|但是|并且)(?=我)|(?<=\w{3})(?=我(?:今年|住在|喜欢|叫))"
)
_OPENING = _pattern(
    r"^(?:(?:hi|hello|hey|well|oh|ok|okay|yes|no|so|and|but|also|actually|now|btw|by the way|fyi|just so you know"
    r"|for the record|correction|update|(?:please )?(?:remember|note|keep in mind)(?: that)?)\b[\s,:!]*"
    r"|你好|您好|对了|另外|其实|现在|顺便说一下|请?记住[：:]?|[-*•] )+"
)
_OWN = _pattern(rf"(?:{WHEN})?(?:(?:i|im|my|we|our|call me|you can call me)\b|我|叫我)")
_QUESTION = _pattern(r"[?？]|[吗呢么]\W*$|什么|怎么|哪|多少|几[岁点个号]|是不是|是谁|多大")
_REQUEST = _pattern(
    rf"{_ASKING}|(write|make|show|explain|list|find|search|draw|suggest|recommend|help|convert|calculate|translate|add"
    r"|summari[sz]e|create|plan|run|read|describe|forget)\b|请|帮我|给我|告诉我|提醒我|[写画讲查]一?[个首下篇]"
)
_PASSING = _pattern(
    r"(i|we)( am|'m|m| was| are|'re| just| really| also| still)* (want|need|wonder|think|thought|guess|mean|meant|see"
    r"|hope|wish|feel|agree|said|asked|told|know|understand|forg[eo]t|tried|get|appreciate|apologi[sz]e"
    r"|can|could|should|would|will|might|must"
    r"|(do not|don'?t|did not|didn'?t|can'?t) (know|understand|get|see|think|want|need|care|remember|find)"
    r"|have (a question|an? (problem|error|issue|idea)|to|no idea|this)|(like|love|hate) (it|that|this|you|your|how)"
    r"|(so |very |not |a bit )?(fine|good|great|ok|okay|well|sorry|sure|back|here|done|ready|glad|happy|sad|tired|bored"
    r"|hungry|confused|curious|trying|looking|wondering|thinking|asking|getting|doing|kidding|feeling))\b"
    r"|(i|we)'(d|ll)\b|my (question|point|bad|mistake|code|program|script|last)\b"
    r"|我(们)?(想|要|需要|觉得|认为|希望|不知道|不明白|不懂|知道了|明白|该|应该|能|可以|问|说|很好|没事|累|饿|有个问题|的问题)"
)


def statements(message: str) -> list[str]:
    """In the user's own words, less greetings and the like. Some will be of passing interest only."""
    if len(message) > _LONGEST_MESSAGE:
        return []
    found = []
    for sentence in sentences(_NOT_THEIR_OWN.sub("", _QUOTED.sub("\n", message.replace("’", "'")))):
        found += [clause for clause in _clauses(sentence) if _tells(clause)]
    return found


def is_question(text: str) -> bool:
    """Or a request."""
    return bool(_QUESTION.search(text) or _REQUEST.match(text))


def _clauses(sentence: str) -> list[str]:
    clauses: list[str] = []
    for piece in _BREAK.split(sentence):
        clause = _OPENING.sub("", piece.strip()).rstrip(" .!,。！")
        if clause and clauses and _OWN.match(clauses[-1]) and not _OWN.match(clause) and not is_question(clause):
            # The subject carries over: "I am 85 and live in Oslo".
            subject = "我" if any(map(is_han, clause)) else "I am " if clause[0].isdigit() else "I "
            if re.match(_VERB, clause) or topic_of(subject + clause):
                clause = subject + clause
        clauses.append(clause)
    return clauses


def _tells(clause: str) -> bool:
    if len(clause) > _LONGEST_CLAUSE or not _OWN.match(clause) or _QUESTION.search(clause) or holds_secret(clause):
        return False
    return is_certain(topic_of(clause)) or (bool(keywords(clause)) and not _PASSING.match(clause))
