import json
from datetime import date, timedelta
from types import SimpleNamespace

import time_machine

from assistant.core.model import Usage
from assistant.features.usage.slash import COMMANDS
from assistant.store import usage


def test_it_shows_cached_tokens_and_cost_by_model_and_in_all(assistant):
    usage.add("hosted", "chat", Usage(1000, 50, 600, 0.002))
    usage.add("hosted", "chat", Usage(2000, 50, 0, 0.003))
    usage.add("own", "memory", Usage(7, 3))
    shown = assistant("usage")
    assert [line.split("\t") for line in shown.stdout.splitlines()] == [
        ["hosted", "chat", "2", "3,000", "600", "100", "$0.0050"],
        ["own", "memory", "1", "7", "0", "3", "-"],
        ["30-day total", "", "3", "3,007", "600", "103", "$0.0050+"],
    ]
    assert "price is not known" in shown.stderr


def test_a_request_with_no_price_does_not_erase_the_days_cost():
    for cost in (None, 1.5, None):
        usage.add("m", "chat", Usage(1, 1, cost=cost))
    (spent,) = usage.since(date.today())
    assert (spent.cost, spent.priced_requests, spent.requests) == (1.5, 1, 3)


def test_the_period_counts_today(assistant):
    with time_machine.travel(date.today() - timedelta(7)):
        usage.add("m", "chat", Usage(1, 1))
    assert [len(json.loads(assistant("usage", "--json", "--days", days).stdout)) for days in (7, 8)] == [0, 1]


def test_the_chat_shows_its_own_share_first(capsys):
    chat = SimpleNamespace(coordinator=SimpleNamespace(model=SimpleNamespace(usage=Usage(1200, 30, 1000, 1.25))))
    COMMANDS[0].run(chat, "")
    assert capsys.readouterr().out.startswith("This chat: 1,200 tokens in (1,000 cached), 30 out · $1.25\n")
