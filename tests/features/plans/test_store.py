from datetime import date

from assistant.features.plans.store import steps_due
from tests.fakes.plans import step, stored


def test_only_open_steps_of_the_period_are_due():
    def dated(number, day, **fields):
        return step(number, manual=True) | {"due": date(2030, 5, day)} | fields

    stored(dated(1, 9), dated(2, 3, status="done"), dated(3, 10), step(4, manual=True), goal="move")
    stored(dated(1, 2), dated(2, 3), goal="paint")
    found = steps_due(date(2030, 5, 3), date(2030, 5, 9))
    assert [(plan.goal, each.id) for plan, each in found] == [("paint", 2), ("move", 1)]
