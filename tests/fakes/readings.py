"""What a model might find in a message."""

from assistant.text.sentences import sentences


def fact(quote, worded="", **fields):
    return {"kind": "fact", "facts": [{"quote": quote, "fact": worded or quote, **fields}]}


def rule(quote, about="style", **fields):
    return {"kind": "rule", "rules": [{"quote": quote, "about": about, **fields}]}


def plainly(text):
    """Each sentence that opens in the first person is a fact, as it stands."""
    said = [each.strip(" .。") for each in sentences(text) if each.startswith(("I ", "My ", "我"))]
    if text.endswith(("?", "？")):
        return {"kind": "question"}
    return {"kind": "fact" if said else "remark", "facts": [{"quote": each, "fact": each} for each in said]}
