"""Telling a password or a key from a fact."""

import re

from assistant.config.keys import redact

_NAMED = re.compile(
    r"\b(pass(word|wd|code|phrase)s?|pwd|pin( code| number)?( is|:| for| ?\d+)|cv[vc]|credentials|log-?in is"
    r"|(api|access|secret|private|ssh|licen[cs]e)[ _-]?keys?|(api|access|auth|bearer)[ _-]?tokens?"
    r"|(seed|recovery) (phrase|code)s?|(door|alarm|safe|security) (code|combination)"
    r"|social security|ssn|(card|passport) number|(key|token|secret) ?(is|[:=]) ?\S{0,200}\d\w*)\b"
    r"|密码|密钥|秘钥|口令|令牌|验证码|助记词|卡号|身份证号|\[key\]",
    re.IGNORECASE,
)
_SHAPED = re.compile(
    r"\b(?:\d[ -]?){15,19}\b|\b(?=\w{0,99}\d)(?=\w{0,99}[A-Za-z])\w{20,}|\b(sk|pk|ghp|xox[bp])[-_][\w-]{8}", re.ASCII
)


def holds_secret(text: str) -> bool:
    return bool(_NAMED.search(redact(text)) or _SHAPED.search(text))
