import pytest

from assistant.config.file import save_settings
from assistant.features.decisions.judging import Figure, is_borne_out, scores_for
from assistant.features.decisions.weighing import Dilemma, as_markdown, weigh
from tests.fakes import frankfurter
from tests.fakes.model import ScriptedModel

LEVEL = {"options": [{"option": n, "reason": "Nothing is said.", "rating": "fair"} for n in (1, 2)]}


def table(*given):
    figures = [{"option": n, "figure": Figure(*each)} for n, each in enumerate(given, 1) if each]
    return {"measures": [{"name": "It", "figures": figures}]}


def match(better="lower", measure="it"):
    return {"measure": measure, "wish": "", "better": better}


@pytest.fixture
def decide(make_turn):
    def run(options, criterion, *replies, constraints=(), context=""):
        return weigh(make_turn(ScriptedModel(*replies)), Dilemma("Which?", options, [criterion], constraints, context))

    return run


@pytest.mark.parametrize(
    ("criterion", "better", "choice"), [("money", "higher", 0), ("钱", "higher", 0), ("pay", "lower", 1)]
)
def test_the_model_says_which_way_is_better(decide, criterion, better, choice):
    options = ["Acme: $90,000", "Beta: $60,000"]
    read = table(("$90,000", 90000, "USD"), ("$60,000", 60000, "USD"))
    assert decide(options, criterion, read, match(better)).choice == options[choice]


@pytest.mark.parametrize("second", [None, ("45 min", 45, "min"), ("0 min", 0, "min"), ("30 days off", 5, "min")])
def test_a_figure_that_is_missing_borrowed_or_invented_is_not_used(decide, second):
    options = ["Acme: €70k, 45 min by train", "Beta: €82k, remote, 30 days off"]
    decision = decide(options, "commute", table(("45 min", 45, "min"), second), match(), LEVEL)
    assert {score.by for each in decision.ranking for score in each.scores} == {"model"}


def test_units_are_converted_and_the_table_shows_the_figures_used(decide):
    read = table(("2h", 2, "hour"), ("150 min", 150, "min"))
    decision = decide(["A", "B"], "time", read, match(), context="A takes 2h, B 150 min")
    assert [each.score for each in decision.ranking] == [10, 6.4]
    assert '2.5 hour, from "150 min"; less is better' in as_markdown(decision)


def test_periods_are_converted(decide):
    read = table(("$5,000 a month", 5000, "USD/month"), ("$55k a year", 55000, "USD/year"))
    assert decide(["A $5,000 a month", "B $55k a year"], "pay", read, match("higher")).choice == "A $5,000 a month"


def test_currencies_are_converted_or_else_the_user_is_told(decide, serve, events):
    options, read = ["A 100 EUR", "B 5000 yen"], table(("100 EUR", 100, "EUR"), ("5000 yen", 5000, "JPY"))
    assert decide(options, "price", read, match(), LEVEL).ranking[0].scores[0].by == "model"
    assert any("could not be compared" in getattr(event, "text", "") for event in events)
    save_settings({"services.frankfurter": serve(frankfurter.handle).url})
    assert decide(options, "price", read, match()).choice == "B 5000 yen"


@pytest.mark.parametrize(
    ("constraint", "allowed", "left"),
    [
        ("avoid anything above $1000", "at most", "Oak St: $1000"),
        ("$1000 is already too much", "under", None),
        ("别考虑$1000及以下的", "over", "Elm St: $1200"),
    ],
)
def test_the_model_reads_a_bound_and_code_applies_it(decide, constraint, allowed, left):
    rents = table(("$1200", 1200, "USD/month"), ("$1000", 1000, "USD"))
    limit = {"limit": {"of": "rent", "figure": Figure("$1000", 1000, "USD"), "allowed": allowed}}
    replies = (rents, match(measure=""), LEVEL, limit, match())
    assert decide(["Elm St: $1200", "Oak St: $1000"], "light", *replies, constraints=[constraint]).choice == left


def test_an_opinion_cannot_overrule_a_figure_on_a_bound(decide):
    limit = {"limit": {"of": "price", "figure": Figure("$50", 50, "USD"), "allowed": "under"}}
    broken = {"needs": "", "options": [{"option": n, "fact": "", "constraint_is": "broken"} for n in (1, 2)]}
    replies = (table(("$20", 20, "USD"), None), match(measure=""), LEVEL, limit, match(), broken)
    assert decide(["a $20", "b, gold"], "looks", *replies, constraints=["under $50"]).choice == "a $20"


@pytest.mark.parametrize(
    ("quote", "value", "holds"),
    [
        ("€82k", 82000, True),
        ("1.250,50 €", 1250.5, True),
        ("2H 30", 150, True),
        ("一万五", 15000, True),
        ("4个半小时", 4.5, True),
        ("4个半小时", 5.5, False),
        ("free", 0, True),
        ("free", 9, False),
        ("€82k", 28000, False),
        ("2k", 2000, False),
        ("", 0, False),
    ],
)
def test_a_figure_is_checked_against_its_source(quote, value, holds):
    assert is_borne_out(Figure(quote, value, ""), "€82k; 1.250,50€; 2h 30; 月薪一万五; 4个半小时; free") == holds


def test_scores_stay_in_order_at_and_below_zero():
    assert scores_for({"a": 0, "b": 12}, more_is_better=False) == {"a": 10, "b": 0}
    assert scores_for({"a": -5, "b": -10, "c": -20}, more_is_better=True) == {"a": 10, "b": 2.5, "c": 0.62}
