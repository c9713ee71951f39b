"""The turns of phrase by which an instruction about answering is known, in English and Chinese. Case is ignored."""

_STOP = (
    r"(?:stop|quit) (?:say|us|add|apologi[sz]|ask|giv|be|writ|suggest|tell|call|putt|repeat|explain|includ|recommend"
    r"|mention|start|end|answer|reply|offer|show|talk)ing"
)
_OUTSIDE_QUOTES = r'(?=(?:[^"“”]*["“][^"“”]*["”])*[^"“”]*$)'

# How long it holds.

ONCE = (
    r"\b(?:this (?:time|once|one)|just once|for now|right now|for (?:this|that|today)|in this|today|tonight)\b"
    r"|这一?次|这回|这[一个]?条|暂时|今天"
)
FROM_NOW_ON = (
    r"(?:\b(?:from (?:now|here) on(?:wards?)?|going forward|henceforth|by default|at all times|any ?more|ever again"
    r"|^(?:in (?:the )?future|for future reference|next time|always)|(?:(?<=, )|(?<=and ))always"
    r"|(?:in (?:the )?future|next time|every time|always)$)\b"
    rf"|^(?:从今|从此)?以后|(?<=，)以后|以后都|今后|往后|从现在(?:开始|起)|下次|一律|总是|永远|始终|每次){_OUTSIDE_QUOTES}"
)
LASTING_IN_ITSELF = (
    rf"^(?:never|{_STOP}|no more|enough with)\b|\b(?:every|each) (?:answer|reply|response)\b"
    r"|\b(?:all|your) (?:answers|replies|responses)\b|\b(?:answers|replies|responses) only\b|别再|不要再|默认"
)
POINTS_BACK = r"(?<!keep )\b(?:it|that|this|them|again)\b(?!'s| is| was| answer)|它|这段|重新|再(?:说|写)"

# What may stand around it.

COURTESY = (
    r"(?:ok(?:ay)?|please|pls|hey|also|and|but|so|oh|btw|by the way|actually|just|thanks|thank you|sorry|try to"
    r"|remember(?: that| to)?|make sure (?:to|you)|(?:can|could|would|will) you"
    r"|you (?:should|must|can|need to)"
    r"|i(?:'d| would)? (?:want|like|need|prefer) you to)\b"
    r"|请|麻烦你?|你?能不能|记住|好的|另外|还有|我希望你|你(?=[以要别不])"
)
CLOSING_COURTESY = r"\b(?:please|pls|thanks|ok(?:ay)?|now(?<!for now)(?<!right now))|好吗|谢谢|[吧啊哦]"
OBJECTION = r"(?:no+|nope|wrong)(?= ?[,.!:-]| use\b)|i (?:said|told you(?: to)?)\b|不对|不是?(?=[，,])|错了|我说过?了"
QUESTION = r"^(?:what|how|why|who|where|which|is|are|does|did|was)\b|[吗呢]$|什么|怎么|多少|哪"
ASKS_ABILITY = r"^can you speak \w+\W*$"
ABOUT_ONESELF = r"i'm |i am |i live |我(?:在|是|住)"
REJECTED_ALTERNATIVE = r",? (?:not|instead of|rather than|over) (?!more|longer|\d|exceed|use|to\b).*|，?而?不是.*"

# How a clause opens.

DIRECTIVE = (
    r"(?:(?:do not|don'?t|never|only) (?:ever )?)?(?:answer|reply|respond|use|write|give|show|include|add|mention|say"
    r"|call me|address|end|finish|start|begin|sign|explain|keep|be|put|format|suggest|recommend|list|cite|speak|talk"
    r"|avoid|skip|tell|assume|spell|round|convert|apologi[sz]e|ask|provide|make|limit|stick|switch|default|quote"
    r"|number|leave|drop|offer|greet|refer|express|report|display|set|change|go|get to|stay|translate|prefer|sound)\b"
    rf"|{_STOP}|no (?!prob|worr|thank|way|idea)|enough with"
    r"|(?![我他她它]).{0,6}?(?:用|回答|回复|说|叫我|称呼|别|不要|给|写|保持|加上|推荐|简短|简洁|详细|控制|默认|以.+[开结])"
)
SETS_THE_MANNER = (
    r"(?:only )?(?:answer|reply|respond|use|keep|be|speak|talk|call me|address|switch|stick|default|set|change|avoid"
    r"|limit|get to|skip|cite|do not|don'?t|no)\b|[^\0-\x7f]"
    r"|(?:give|show)(?: me)? (?:the )?(?:temperatures|prices|distances|\w+ answers)"
)
"""Unlike "say hello in Spanish", these hold for good when they are all that was said."""
PREFERENCE = (
    r"i(?:'d| would| do| really| much| only| usually| always)* (?:use|prefer|rather|like|think in|work in|hate|dislike"
    r"|(?:don'?t|do not) (?:like|use|want))\b|i (?:always|only) want|i want (?=.*(?:temperatures|prices|answers))"
    r"|my (?:\w+ )?(?:currency|city|town|hometown|location) is|(?:your )?\w+s should\b"
    r"|我(?:平时|一般|都|只|更|比较)*(?:习惯|用|使用|喜欢|不喜欢|讨厌)|我的(?:默认|常住)"
)
COMPLAINT = (
    r"(?:(?:that|this|it|you|your \w+|(?:that|the) (?:answer|reply|response))(?:'s|'re| is| was| are| were) )?"
    r"(?:\w+ly |way |far |much |still |a (?:bit|little) )*too \w+|you (?:talk|write|say) too much"
    r"|(?:你的?|这个?)?(?:回答|回复|说得|写得)?(?:也|还是)?(?:太|过于)"
)
CLAUSE_BREAK = (
    rf"(?:\s*[,;，；]\s*| [-–—] | (?:and|but) (?={DIRECTIVE})"
    rf"| (?=because |since |so (?:i|use|please) )){_OUTSIDE_QUOTES}"
)

# What it is about.

_OCCASION = (
    r"(?:i ask(?: you)?(?: about| for| to)?|we (?:talk about|discuss)"
    r"|you(?= (?:write|give|explain|suggest|show|translate|summari[sz]e|recommend|mention|list|answer|reply)))"
)
TOPICS = (
    rf"^(?:when(?:ever)?|if|every time|any time) {_OCCASION} "
    r"(?P<topic>[^,]+?)(?:, ?| (?=always|never|please|use|give|keep|answer|include))",
    rf",? when(?:ever)? {_OCCASION} (?P<topic>.+)$",
    r"^(?:for|on|with) (?:all )?(?P<topic>[^,]+?)(?: questions,? |, (?=always|never))",
    r"^(?:当|每当|如果)?(?:我问你?到?|涉及|聊到)(?P<topic>.+?)(?:的问题|问题)?(?:的时候|时|，)，?",
)
STYLE = (
    r"apologi|follow-up|disclaimer|jargon|formal|casual|polite|spelling|\btone\b|\bsources\b|preamble"
    r"|\b(?:12|24)[- ]hour"
    r"|date format|道歉|客套|语气|术语|正式|小时制"
)
"""Matters of style that code cannot carry out, but that a model can be told."""
ANSWERING = (
    r"\b(?:answer|repl|respon|question|explanation|message\b|thing|everything|anything|us[ei]|giv|show|keep|stick"
    r"|switch|writ|speak|talk|limit|mak|put|format|get|go\b|stay|tell|say|express|report|display|quot|convert|includ"
    r"|add\b|prefer|rather|like|want|think|work|hate|dislike|never|always|stop|quit|avoid|without|skip|drop|leave"
    r"|enough|default|every|single|less|fewer|max|under|below|within|longer|exceed|bit|little|lot|far|super|extra|nice"
    r"|sweet|plain|unit|system|scale|degree|temperature|measure|distance|price|cost|amount|money|currenc|language"
    r"|letter|point|list|step|form|style|text|possible|instead|mean|dont|one|two|three)\w*|\w+ly\b"
    r"|回答|回复|问题|说话|使用|习惯|喜欢|讨厌|平时|一般|温度|气温|单位|距离|价格|金额|货币|显示|表示|保持|控制|尽量|所有|全部|超过"
    r"|以内|之内|最多|交流|形式|格式|一[点些]|过于|默认|[用说写给要别再只更太得点些跟吧多少个把成来]"
)
"""Words about answering itself. Whatever else a clause names is its topic."""
