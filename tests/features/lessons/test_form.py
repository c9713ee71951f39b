import re

import pytest

from assistant.features.lessons.form import grammar_for


def allows(wishes, reply):
    """Reads the grammar's one terminal: patterns in sequence, of which those in brackets must all hold."""
    opening, body, closing = re.fullmatch(
        r"start: REPLY\nREPLY: (?:/(.*?)/ )?\((.*)\)(?: /(.*)/)?", grammar_for(wishes)
    ).groups("")
    inner = re.fullmatch(f"{opening}(?s:(.*)){closing}", reply)
    parts = [re.fullmatch(r"(~?)/(.*)/", part).groups() for part in body.split(" & ")]
    return bool(inner) and all(bool(re.fullmatch(pattern, inner[1])) != bool(negated) for negated, pattern in parts)


@pytest.mark.parametrize(
    ("wishes", "good", "bad"),
    [
        ({"length": "1 sentences"}, "Ask Dr. Lee about 3.5 km at 10:30.", "It is ice. It has a tail."),
        ({"length": "1 sentences"}, "彗星是冰做的。", "Here are some tips: 1."),
        ({"length": "1 sentences"}, "3.14 is close.", "Try these tips:1.Rest.2.Eat."),
        ({"length": "9 words"}, "Try a dark room.", "Try these tips."),
        ({"length": "2 sentences"}, "Mix 1.5 cups.", "1.1 Mix the flour."),
        ({"length": "brief"}, "It is ice. It glows!", "It is ice. It glows. It flies."),
        ({"length": "4 words"}, "It is mostly ice.", "It is made of ice."),
        ({"length": "1 words"}, "Paris.", "In Paris."),
        ({"format": "bullets"}, "- Eat well.\n- Sleep.", "Eat well. Sleep."),
        ({"format": "numbered", "length": "2 sentences"}, "1. Eat.\n2. Sleep.", "1. Eat.\n2. Sleep.\n3. Run."),
        ({"format": "prose"}, "Eat well. Sleep.", "Tips.\n- Eat."),
        ({"case": "lower", "exclamations": "none"}, "hello.", "hello!"),
        ({"emoji": "none"}, "Hello", "Hello 😀"),
        ({"avoid very": "very"}, "Every day.", "Very good."),
        ({"opening": "Hi (you)/", "closing": "Bye."}, "Hi (you)/ It is ice. Bye.", "Hi (you)/ It is ice."),
    ],
)
def test_the_grammar_admits_only_replies_of_that_form(wishes, good, bad):
    assert (allows(wishes, good), allows(wishes, bad)) == (True, False)


def test_wishes_that_are_not_about_form_leave_the_model_free():
    assert grammar_for({"units": "metric", "length": "detailed", "emoji": ""}) == ""
