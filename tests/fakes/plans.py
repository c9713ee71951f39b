"""Plans for tests, as a model would send them and as they are stored."""

from assistant.features.plans import store as plans
from assistant.features.plans.plan import Plan, Step

NOTES = {"tips": ["Ring early."]}
RISKS = [{"risk": "It runs late", "mitigation": "Start early"}]


def step(number, description="", tool=None, after=(), manual=False, **arguments):
    return {
        "id": number,
        "description": description or f"Part {number}",
        "tool": tool,
        "arguments": arguments,
        "depends_on": list(after),
        "manual": manual,
    }


def draft(*steps):
    return {"steps": list(steps), "risks": RISKS}


def goal(kind="other", **fields):
    return {"aim": "", "going_to": "", "kind": kind, "deadline": "", "event": False, "budget": "not needed"} | fields


def answering(**replies):
    """Answers a request for JSON, to a model or a server, by the first field of its schema."""
    usual = {"aim": goal(), "reason": {}, "tips": NOTES, "price_level": {"price_level": "moderate"}}

    def reply(request):
        schema = request["response_format"]["json_schema"]["schema"] if isinstance(request, dict) else request.schema
        found = (usual | replies).get(next(iter(schema["properties"])), {})
        return found(request) if callable(found) else found

    return reply


def stored(*steps, goal="tidy the garage", **fields):
    plan = Plan(goal=goal, steps=[Step(**each) for each in steps], **fields)
    plans.add(plan)
    return plan


def unseen(plan):
    """The `show` of a test that does not look."""


def statuses(plan):
    return [each.status for each in plan.steps]
