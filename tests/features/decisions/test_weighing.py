import itertools
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.core.messages import Attachment, from_user
from assistant.errors import Failure, Misuse
from assistant.features.decisions import store as decisions
from assistant.features.decisions.store import Criterion, Score, record_outcome
from assistant.features.decisions.weighing import Dilemma, as_markdown, ranked, standing, weigh
from assistant.store.database import transaction
from tests.fakes.model import ScriptedModel
from tests.fakes.terminal import Terminal


def favouring_the_first(schema):
    """Fills any of our schemas like a model that finds no figure and likes whatever comes first."""
    fields = schema["properties"]
    if "options" in fields and "minItems" not in fields["options"]:
        return {"options": ["walk", "drive"]}
    row = {"reason": "So it is.", "fact": "", "constraint_is": "broken"}
    count = fields.get("options", {}).get("minItems", 0)
    rows = [row | {"option": n, "rating": "good" if n == 1 else "poor"} for n in range(1, count + 1)]
    return {"criteria": ["comfort", "Comfort", "style"], "needs": "", "limit": None, "options": rows, "measures": []}


@pytest.fixture
def turn(make_turn):
    return make_turn(ScriptedModel(*[lambda request: favouring_the_first(request.schema)] * 60))


def test_the_order_of_the_options_changes_nothing(turn):
    made = [weigh(turn, Dilemma("Which?", order)) for order in itertools.permutations(["tram", "bike", "car"])]
    assert len({(each.ranking, each.confidence, each.flip) for each in made}) == 1
    assert [criterion.name for criterion in made[0].criteria] == ["Comfort", "style"]


def test_constraints_may_rule_out_everything(turn):
    assert weigh(turn, Dilemma("Which?", ["A", "B"], ["comfort"], ["has wifi"])).choice is None


def test_a_hard_limit_in_the_question_counts_only_if_it_is_there(turn):
    turn.model.replies.insert(0, {"criteria": ["comfort"], "musts": ["it must allow dogs", "must be cheap"]})
    assert weigh(turn, Dilemma("Which flat? It must allow dogs.", ["A", "B"])).constraints == ("it must allow dogs",)


def test_ratings_go_to_the_options_that_they_name(make_turn):
    rows = [{"option": 2, "reason": "Roomy.", "rating": "good"}, {"option": 1, "reason": "Cramped.", "rating": "poor"}]
    model = ScriptedModel({"options": [rows[0]] * 2}, {"options": rows})
    decision = weigh(make_turn(model), Dilemma("Which?", ["train", "bus"], ["comfort"]))
    assert (decision.choice, decision.ranking[0].scores[0].reason) == ("train", "Roomy.")


def decided(weights, table):
    criteria = [Criterion(str(number), weight / sum(weights)) for number, weight in enumerate(weights)]
    rows = {name: [Score("", value, "") for value in values] for name, values in zip("ABC", table, strict=False)}
    return ranked("?", criteria, [standing(name, scores, criteria, ()) for name, scores in rows.items()])


def test_confidence_follows_the_margin():
    tie, narrow, clear = (decided([1, 1], [[score, 5], [5, 5]]).confidence for score in (5, 6, 10))
    assert tie < 0.3 < narrow < 0.6 < clear < 1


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


def test_nothing_is_stored_after_a_malformed_answer_or_in_private(make_turn, turn):
    with pytest.raises(Failure):
        weigh(make_turn(ScriptedModel("{}", "{}")), Dilemma("Which?", ["a", "b"], ["x"]))
    weigh(make_turn(turn.model, private=True), Dilemma("Which?", ["a $1", "b $2"], ["price"]))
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
    assert r"| 1 | a\|b \[x\](y) $1 | ███████░░░ 7.0 |" in shown


@pytest.mark.parametrize(
    ("options", "verdict"), [(["bus: slow", "tram: dear"], "Choose bus ("), (["bus: a", "bus: b"], "Choose bus: a (")]
)
def test_an_option_goes_by_its_name_if_that_is_its_own(turn, options, verdict):
    assert verdict in as_markdown(weigh(turn, Dilemma("Which?", options, ["comfort"])))


def test_the_commands_decide_list_and_learn(assistant, chat_server):
    chat_server.structured = lambda body: favouring_the_first(body["response_format"]["json_schema"]["schema"])
    made = json.loads(assistant("decide", "Which drink?", "-o", "tea", "-o", "coffee", "--json").stdout)
    assert (made["choice"], [each["option"] for each in made["ranking"]]) == ("coffee", ["coffee", "tea"])
    assert "could not sleep" in assistant("decisions", "outcome", made["id"], "I could not sleep").stdout
    [listed] = json.loads(assistant("decisions", "list", "--json").stdout)
    assert (listed["id"], listed["outcome"]) == (made["id"], "I could not sleep")
    assert "How it went: I could not sleep" in assistant("decisions", "show", made["id"]).stdout
    assert assistant("decisions", "show", "99").returncode == 2


def test_slash_decide_has_the_model_read_the_options(chat_server):
    chat_server.structured = lambda body: favouring_the_first(body["response_format"]["json_schema"]["schema"])
    with Terminal("chat") as terminal:
        terminal.enter("/decide on foot, or would I do better by car")
        terminal.wait_for("Choose drive")


def test_a_decision_of_the_first_release_still_shows(assistant):
    detail = Path(__file__).with_name("first_release.json").read_text(encoding="utf-8")
    with transaction() as db:
        db.execute("INSERT INTO decisions (origin, detail, created) VALUES ('user', ?, 0)", (detail,))
    shown = assistant("decisions", "show", 1).stdout
    assert "Choose bus (confidence 90%)" in shown and "Figure: €90" in shown
