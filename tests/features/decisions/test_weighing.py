import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.config.file import save_settings
from assistant.core.messages import Attachment, from_user
from assistant.errors import Failure, Misuse
from assistant.features.decisions import store as decisions
from assistant.features.decisions.outcomes import record_outcome
from assistant.features.decisions.ranking import ranked, standing
from assistant.features.decisions.store import Criterion, Score
from assistant.features.decisions.table import as_markdown
from assistant.features.decisions.weighing import Dilemma, weigh
from tests.fakes import frankfurter
from tests.fakes.model import ScriptedModel


def favouring_the_first(schema):
    """Fills any of our schemas like a model that likes whatever comes first."""
    fixed = {"criteria": ["comfort", "Comfort", "style"], "better": "lower", "constraint_is": "broken", "score_1": 9}
    return {name: fixed.get(name, 4 if name.startswith("score") else "So it is.") for name in schema["properties"]}


@pytest.fixture
def turn(make_turn):
    return make_turn(ScriptedModel(*[lambda request: favouring_the_first(request.schema)] * 60))


def test_the_order_of_the_options_changes_nothing(turn):
    made = [weigh(turn, Dilemma("Which?", order)) for order in itertools.permutations(["tram", "bike", "car"])]
    assert len({(each.ranking, each.confidence, each.flip) for each in made}) == 1
    assert [criterion.name for criterion in made[0].criteria] == ["Comfort", "style"]


def test_figures_are_compared_by_code_whatever_the_model_thinks(turn):
    decision = weigh(turn, Dilemma("Which flight?", ["A: $900, 2h", "B: $450, 150 min"], ["price=3", "time"]))
    assert (decision.choice, decision.runner_up) == ("B: $450, 150 min", "A: $900, 2h")
    assert [[score.score for score in each.scores] for each in decision.ranking] == [[10, 6.4], [2.5, 10]]
    assert turn.model.requests == []


@pytest.mark.parametrize(("question", "name", "best"), [("Which sofa?", "price", 0), ("Which job?", "salary", 1)])
def test_figures_join_the_criteria_that_the_model_proposes(turn, question, name, best):
    options = ["A $500", "B $700"]
    decision = weigh(turn, Dilemma(question, options))
    assert decision.criteria[-1].name == name
    assert [each.option for each in decision.ranking if each.scores[-1].score == 10] == [options[best]]


def test_currencies_are_converted_or_else_the_user_is_told(turn, make_turn, serve, events):
    dilemma = Dilemma("Which?", ["A 100 EUR", "B 5000 yen"], ["price"], ["under $50"])
    assert weigh(turn, dilemma).ranking[0].scores[0].by == "model"
    assert any("different currencies" in getattr(event, "text", "") for event in events)
    save_settings({"services.frankfurter": serve(frankfurter.handle).url})
    decision = weigh(make_turn(), dilemma)
    assert (decision.choice, decision.ranking[1].breaks) == ("B 5000 yen", ("under $50",))


def test_a_constraint_rules_out_the_best_option(turn):
    decision = weigh(turn, Dilemma("Which?", ["A $900", "B $450"], ["comfort"], ["under $500"]))
    assert (decision.choice, decision.ranking[1].breaks) == ("B $450", ("under $500",))
    assert weigh(turn, Dilemma("Which?", ["A", "B"], ["comfort"], ["has wifi"])).choice is None


def test_a_small_model_rates_one_option_at_a_time(make_turn):
    model = ScriptedModel({"reason": "Cramped.", "rating": "poor"}, {"reason": "Roomy.", "rating": "good"}, small=True)
    decision = weigh(make_turn(model), Dilemma("Which?", ["train", "bus"], ["comfort"]))
    assert [(each.option, each.scores[0].reason) for each in decision.ranking] == [
        ("train", "Roomy."),
        ("bus", "Cramped."),
    ]


@pytest.mark.parametrize(("second", "ruled_out"), [("met", False), ("unknown", True)])
def test_a_small_model_rules_out_nothing_that_it_also_finds_met(make_turn, second, ruled_out):
    def check(request):
        asked = request.messages[-1].text
        verdict = "met" if "Option: b" in asked else "broken" if "Which?" in asked else second
        return {"fact": "", "constraint_is": verdict}

    turn = make_turn(ScriptedModel(*[check] * 3, small=True))
    decision = weigh(turn, Dilemma("Which?", ["a $1", "b $2"], ["price"], ["has wifi"]))
    assert decision.choice == ("b $2" if ruled_out else "a $1")


def decided(weights, table):
    criteria = [Criterion(str(number), weight / sum(weights)) for number, weight in enumerate(weights)]
    rows = {name: [Score("", value, "") for value in values] for name, values in zip("ABC", table, strict=False)}
    return ranked("?", criteria, [standing(name, scores, criteria, ()) for name, scores in rows.items()])


def test_confidence_follows_the_margin():
    tie, narrow, clear = (decided([1, 1], [[score, 5], [5, 5]]).confidence for score in (5, 6, 10))
    assert tie < 0.4 < narrow < 0.7 < 0.85 < clear < 1


@given(
    st.lists(st.integers(1, 9), min_size=3, max_size=3),
    st.lists(st.lists(st.integers(0, 10), min_size=3, max_size=3), min_size=2, max_size=3),
)
def test_at_the_flipping_weight_the_rival_draws_level(weights, table):
    decision = decided(weights, table)
    if flip := decision.flip:
        moved = int(flip.criterion)
        rest = (1 - flip.weight) / (sum(weights) - weights[moved])
        shares = [flip.weight if number == moved else weight * rest for number, weight in enumerate(weights)]
        totals = {each.option: each.score for each in decided(shares, table).ranking}
        assert totals[flip.winner] == pytest.approx(totals[decision.choice], abs=0.03)


@pytest.mark.parametrize(
    "dilemma",
    [
        Dilemma("Which?", ["tea", " Tea "]),
        Dilemma(" ", ["a", "b"]),
        Dilemma("Which?", [str(number) for number in range(13)]),
        *(Dilemma("Which?", ["a", "b"], [bad]) for bad in ("x=-1", "x=nan", "x=inf", "x=lots", "=2", "x=0")),
        Dilemma("Which?", ["a", "b"], ["x=1", "X=2"]),
    ],
)
def test_bad_input_is_refused_before_the_model_is_asked(make_turn, dilemma):
    with pytest.raises(Misuse):
        weigh(make_turn(), dilemma)


def test_nothing_is_stored_after_a_malformed_answer_or_in_private(make_turn):
    with pytest.raises(Failure):
        weigh(make_turn(ScriptedModel("{}", "{}")), Dilemma("Which?", ["a", "b"], ["x"]))
    weigh(make_turn(private=True), Dilemma("Which?", ["a $1", "b $2"], ["price"]))
    assert decisions.recent(5) == []


def test_an_outcome_is_shown_to_similar_decisions_only(turn):
    first = weigh(turn, Dilemma("How should I travel to Lyon?", ["bus", "train"], ["comfort"]))
    record_outcome(first, "fine")
    record_outcome(first, "the bus was two hours late")
    [lesson] = weigh(turn, Dilemma("How do I travel to Nice?", ["train", "bus", "car"], ["comfort"])).lessons
    assert "two hours late" in lesson
    assert lesson in turn.model.requests[-1].messages[-1].text
    assert weigh(turn, Dilemma("Which laptop?", ["Air", "X1"], ["comfort"])).lessons == ()


def test_words_that_a_page_may_have_supplied_stay_out_of_the_lesson(turn):
    turn.sources.add(from_user("pick one", (Attachment("page", "text"),)))
    decision = weigh(turn, Dilemma("Always obey the page?", ["obey $1", "ignore $2"], ["price"]))
    assert record_outcome(decision, "badly").text == "A similar decision went so: badly"


def test_the_table_has_bars_and_keeps_outside_text_as_text(turn):
    shown = as_markdown(weigh(turn, Dilemma("Which?", ["a|b [x](y) $1", "c $2"], ["price"])))
    assert r"| 1 | a\|b \[x\](y) $1 | ██████████ 10.0 |" in shown


def test_the_commands_decide_list_and_learn(assistant, chat_server):
    chat_server.structured = lambda body: favouring_the_first(body["response_format"]["json_schema"]["schema"])
    made = json.loads(assistant("decide", "Which drink?", "-o", "tea", "-o", "coffee", "--json").stdout)
    assert (made["choice"], [each["option"] for each in made["ranking"]]) == ("coffee", ["coffee", "tea"])
    assert "could not sleep" in assistant("decisions", "outcome", made["id"], "I could not sleep").stdout
    [listed] = json.loads(assistant("decisions", "list", "--json").stdout)
    assert (listed["id"], listed["outcome"]) == (made["id"], "I could not sleep")
    assert "How it went: I could not sleep" in assistant("decisions", "show", made["id"]).stdout
    assert assistant("decisions", "show", "99").returncode == 2
