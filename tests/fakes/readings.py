"""What a model might find in a message. Each object answers every question of the reading."""

from assistant.text.sentences import sentences

LASTING = {"topic": "length", "sentiment": "negative", "for_later_answers": True}


def fact(quote, worded="", **fields):
    return {
        "kind": "personal_fact",
        "facts": [{"quote": quote, "lasting": True, "fact": worded or quote, **fields}],
        "effect": "ends",
    }


def rule(quote, about="style", **fields):
    return {"kind": "standing_rule", "rules": [{"quote": quote, "about": about, **fields}], "effect": "ends"}


def plainly(text):
    """Each sentence that opens in the first person is a fact, as it stands."""
    said = [each.strip(" .。") for each in sentences(text) if each.startswith(("I ", "My ", "我"))]
    if text.endswith(("?", "？")):
        return {"kind": "question"}
    return {"kind": "personal_fact" if said else "chat", "facts": [fact(each)["facts"][0] for each in said]}
