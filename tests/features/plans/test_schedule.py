from datetime import UTC, date, datetime

import pytest

from assistant.features.plans import schedule, wishes
from assistant.features.plans.store import Step

NOW = datetime(2027, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("goal", "days"),
    [("a picnic on 9 March", [3, 8, 9, 9]), ("paint the shed by 9 March", [3, 5, 7, 9])],
)
def test_an_event_is_prepared_close_to_its_day_and_other_work_is_spread(goal, days):
    minutes = (60, 60, 1440, 30)
    steps = [
        Step(id=n, description="x", depends_on=[n - 1] * (n > 1), manual=True, minutes=each)
        for n, each in enumerate(minutes, 1)
    ]
    schedule.set_due_dates(steps, NOW.date(), date(2027, 3, 9), is_event=wishes.is_event(goal, NOW))
    assert [step.due.day for step in steps] == days
