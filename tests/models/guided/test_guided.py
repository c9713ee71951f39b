"""Guided calling through the real loop and tools, with the small model's part scripted."""

from itertools import pairwise
from pathlib import Path

import pytest
from llguidance import LLMatcher, LLTokenizer

from assistant.config.file import save_settings
from assistant.conversation.toolbox import load_tools
from assistant.core.cancellation import Cancellation
from assistant.core.events import ignore
from assistant.core.loop import run_loop
from assistant.core.messages import Attachment, Result, ToolCall, from_model, from_user
from assistant.core.model import Example, Reading, Request
from assistant.core.tool import tool
from assistant.features.reminders import store as reminders
from assistant.models.guided import notation
from assistant.models.guided.model import GuidedModel
from assistant.models.guided.routes import CANNOT, FOLLOW_UP, REPLY, routes
from assistant.prompts import prompt
from tests.fakes.model import ScriptedModel


@pytest.fixture
def chat(make_turn):
    """`chat(text, *what the model writes)` takes a turn, and gives the answer and the requests that it took."""
    messages = []

    def say(text, *written, attached=(), tools=None, **fields):
        engine = ScriptedModel(*written, small=True, window=4096)
        turn = make_turn(GuidedModel(engine), tools=tools or load_tools("", ignore), yes=True, typed=text)
        messages.append(from_user(text, attached))
        request = Request(prompt("system"), list(messages), tuple(each.spec for each in turn.tools), **fields)
        outcome = run_loop(turn, request, messages.append)
        assert not engine.replies
        return outcome.answer, engine.requests

    say.messages = messages
    return say


def open_reminders():
    return [(each.text, each.due and f"{each.due:%a %H:%M}") for each in reminders.listed()]


def test_one_message_makes_several_calls_and_a_follow_up_sees_them(chat):
    save_settings({"timezone": "UTC"})
    calls = 'add_reminder(text="oil the gate", when="Monday at 9am")\nadd_reminder(text="buy twine")'
    answer, _ = chat("Remind me to oil the gate on Monday at 9am, and to buy twine", calls)
    assert "oil the gate" in answer and "buy twine" in answer
    _, [asked] = chat("rather 11am", 'change_reminder(reminder="oil the gate", when="11am")')
    assert asked.messages[-2].text == calls
    assert '"change_reminder("' in asked.grammar
    assert sorted(open_reminders()) == [("buy twine", None), ("oil the gate", "Mon 11:00")]


def test_a_sum_is_written_as_working_with_the_figures_of_earlier_turns(chat):
    chat.messages += [from_user("The hall costs 360"), from_model("I see.")]
    answer, (_, writing) = chat("divide that by 8 people", "calculate()", "each_pays = 360 / 8")
    assert answer == "Each pays: 360 / 8 = 45"
    assert "The hall costs 360" in writing.messages[-1].text


def test_an_error_gets_a_second_try_and_its_hint_is_never_the_answer(chat):
    answer, requests = chat("what is 23 * 19", "x = y + 1", "x = 23 * 19")
    assert answer.endswith("437")
    assert "`y` has no value" in requests[-1].messages[-1].text
    assert requests[-1].grammar.startswith('start: ("y")')
    answer, _ = chat("what is 24 * 19", "calculate()", "x = y + 1", "x = z + 1")
    assert "another way" in answer and "sqrt" not in answer


def test_a_call_can_use_an_earlier_result(chat):
    Path("fees.csv").write_text("Name,Fee\n" + "".join(f"P{n},{n}\n" for n in range(1, 101)))
    written = ('read_file(path="fees.csv")', 'query_table(path="fees.csv")', "SELECT SUM(fee) FROM t")
    answer, requests = chat("read fees.csv and total the fees", *written)
    assert "5050" in answer
    assert "fee (number" in requests[-1].messages[-1].text


@pytest.mark.parametrize(
    ("before", "steps", "after"),
    [
        ("colour = red\n", 'change(line="colour = red", new="colour = teal")', "colour = teal\n"),
        (
            "export = 8\nport = 8\nport = 80",
            'change(line="port = 8", new="port = 9")',
            "export = 8\nport = 9\nport = 80",
        ),
        ("oat milk\nmilk\neggs\n", 'remove(line="milk")', "oat milk\neggs\n"),
        ("a\r\nb\r\n", 'remove(line="a")\nappend(new="c")', "b\r\nc\r\n"),
    ],
)
def test_a_file_is_read_and_then_edited_by_its_lines(chat, before, steps, after):
    Path("app.ini").write_bytes(before.encode())
    answer, (_, second) = chat("replace the colour with teal in app.ini", 'edit_file(path="app.ini")', steps)
    assert before.split()[-1] in second.messages[-1].text
    assert (answer, Path("app.ini").read_bytes().decode()) == ("Updated app.ini.", after)


def test_each_of_two_files_is_read_before_it_is_edited(chat):
    Path("a.txt").write_text("one\n")
    Path("b.txt").write_text("two\n")
    calls = 'edit_file(path="a.txt")\nedit_file(path="b.txt")'
    chat("append x to a.txt and b.txt", calls, 'append(new="x")', 'append(new="x")')
    assert (Path("a.txt").read_text(), Path("b.txt").read_text()) == ("one\nx\n", "two\nx\n")


def test_saving_never_replaces_what_a_file_holds(chat):
    Path("list.txt").write_text("bread\n")
    written = ('write_file(path="list.txt")', "jam", 'edit_file(path="list.txt")', 'append(new="jam")')
    chat("write jam to list.txt", *written)
    assert Path("list.txt").read_text() == "bread\njam\n"


def test_working_that_only_names_a_figure_gives_way_to_a_reply(chat):
    answer, _ = chat("what is 23 * 19", "weight = 82 kg", "Noted.")
    assert answer == "Noted."


def test_with_no_reminders_none_is_offered_for_changing(chat):
    chat("tell me a joke", "Ha.")
    _, requests = chat("move that reminder to Friday", "reply()", "Which?", "No")
    assert "change_reminder" not in requests[0].grammar


def test_a_change_to_a_draft_that_was_taken_for_a_reminder_changes_the_draft(chat):
    chat("add bread to my shopping list", 'add_reminder(text="bread")')
    chat.messages += [from_user("invite Sam"), from_model("Sam, come on Friday.")]
    mistaken = 'change_reminder(reminder="invite Sam", when="Saturday")'
    answer, _ = chat("change it to Saturday", mistaken, "Sam, come on Saturday.", "No")
    assert (answer, open_reminders()) == ("Sam, come on Saturday.", [("bread", None)])


def test_it_goes_on_after_a_finished_result_only_if_it_said_so(chat):
    answer, _ = chat("what day is it today", "clock()\n...", "reply()")
    assert answer.startswith("It is")


def test_a_place_that_nobody_named_is_dropped_and_a_needed_value_is_asked_for(chat):
    answer, _ = chat("what time is it", 'clock(place="Lagos")')
    assert "Lagos" not in answer
    answer, _ = chat("create a reminder", 'add_reminder(text="")')
    assert (answer[-1], open_reminders()) == ("?", [])


def test_what_it_cannot_do_is_said_by_code(chat):
    answer, _ = chat("play some music", 'cannot(do="play")')
    assert answer.startswith("I can't play music")
    answer, _ = chat("text my wife that I'm on my way", 'cannot(do="send_new_message")', "On my way!")
    assert answer.startswith("I can't send") and answer.endswith("On my way!")


@pytest.mark.parametrize(("verdict", "shown"), [("Yes", False), ("No", True)])
def test_a_claim_to_have_acted_is_not_shown_when_no_tool_ran(chat, verdict, shown):
    chat("add bread to my shopping list", 'add_reminder(text="bread")')
    answer, _ = chat("sort that one out", "reply()", "Some reply.", verdict)
    assert (answer == "Some reply.") == shown


def test_plain_talk_is_not_routed(chat):
    answer, [asked] = chat("tell me a joke", "Ha.")
    assert (answer, asked.tools, asked.grammar) == ("Ha.", (), "")


def test_a_question_on_a_document_is_answered_from_it(chat):
    _, [asked] = chat("who signed it", "Kim.", attached=(Attachment("deed.txt", "Signed by Kim."),))
    assert "Signed by Kim." in asked.messages[-1].text


def test_a_table_that_comes_with_a_later_message_cannot_be_answered_by_eye(chat):
    Path("fees.csv").write_text("Name,Fee\nA,1\nB,2\n")
    chat("tell me a joke", "Ha.")
    table = Attachment("fees.csv", "Table t", kind="table")
    answer, [asked] = chat("how much in all?", "SELECT SUM(fee) FROM t", attached=(table,))
    assert answer.endswith("**3**")
    assert "Table t" in asked.messages[-1].text


def test_a_change_of_language_is_pointed_out(chat):
    chat("tell me a joke", "Ha.")
    _, (_, asked) = chat("讲个笑话", "reply()", "哈。")
    assert asked.messages[-1].text.endswith(prompt("guided.in_zh"))


def test_a_correction_puts_its_tool_on_the_shortlist(chat):
    corrected = (Example("tell me a joke", (ToolCall("clock", {}),)),)
    answer, _ = chat("tell me a joke", "clock()", examples=corrected)
    assert answer.startswith("It is")


def test_a_tool_that_it_was_never_taught_is_called_by_its_description(chat):
    @tool
    def count_letters(word: str) -> int:
        """Count the letters in a word."""
        return len(word)

    written = ('count_letters(word="rhythm")', "reply()", "Six.")
    answer, requests = chat("count the letters in rhythm", *written, tools=[count_letters])
    assert answer == "Six."
    assert "Count the letters in a word." in requests[0].messages[-1].text
    assert "6" in requests[-1].messages[-1].text


@pytest.mark.parametrize(("rate", "called"), [(0.045, True), (7, False)])
def test_such_a_tool_is_not_called_with_a_figure_that_nobody_gave(chat, rate, called):
    @tool
    def interest(amount: float, rate: float) -> Result:
        """A year's interest."""
        return Result(f"{amount * rate:g}", final=True)

    written = [f"interest(amount=2000, rate={rate})", *([] if called else ["At what rate?"])]
    answer, _ = chat("interest on two thousand at 4.5%", *written, tools=[interest])
    assert (answer == "90") == called


def test_a_long_chat_keeps_within_the_window_and_mostly_only_adds_to_what_was_read(chat):
    chat.messages += [from_user("hi"), from_model("Hello")]
    routed, replied = [], []
    for at in range(60):
        _, (routing, reply) = chat("what is 23 * 19" + " please" * (at % 3 * 40), "reply()", "Words. " * 40)
        routed.append(routing.messages)
        replied.append(reply.messages)
    assert max(sum(len(each.text) for each in sent) for sent in replied) < 4096 * 3
    assert sum(later[: len(earlier)] != earlier for earlier, later in pairwise(routed)) <= 12
    reread = [later for earlier, later in pairwise(replied) if later[: len(earlier)] != earlier]
    assert 1 <= len(reread) <= 8 and all(len(sent) == 5 for sent in reread)


def test_reading_the_examples_shows_one_progress_for_all_of_them():
    class Slow(ScriptedModel):
        def respond(self, request, cancel):
            yield from (Reading(150, 300), Reading(300, 300))

    shares = [each.done / each.total for each in GuidedModel(Slow(small=True)).warm_up(Cancellation())]
    assert shares == sorted(shares) and shares[1] < 0.5 and shares[-1] == 1


def test_nothing_of_the_users_is_in_what_is_kept_on_disk(chat):
    _, requests = chat("what is 7123 * 19", "x = 7123 * 19")
    assert not any("7123" in each.text for request in requests for each in request.messages[: request.taught])


def test_a_query_can_name_only_the_columns_that_are_listed(chat):
    def fits(sql):
        matcher = LLMatcher(LLTokenizer("byte"), asked.grammar, log_level=0)
        return matcher.consume_tokens(list(sql.encode())) and matcher.is_accepting()

    Path("t.csv").write_text("Cost\n1\n2\n")
    table = Attachment("t.csv", "Table t. Columns:\n- cost (number): 1 to 2", kind="table")
    _, [asked] = chat("how much in all?", "SELECT SUM(cost) FROM t", attached=(table,))
    assert fits("SELECT SUM(cost) FROM t")
    assert not fits("SELECT SUM(price) FROM t")


def test_every_example_calls_a_real_tool_with_real_parameters():
    specs = {each.spec.name: each.spec for each in load_tools("", ignore)}
    assert routes().keys() ^ specs.keys() == {REPLY, CANNOT, FOLLOW_UP, "skill"}  # It describes itself.
    for name in routes().keys() & specs.keys():
        route = routes()[name]
        filled = {*route.parameters, *route.whole, *([route.written.parameter] if route.written else [])}
        filled |= {"old"} if route.after else set()
        assert filled <= specs[name].parameters["properties"].keys()
        assert not route.use or filled >= {*specs[name].parameters.get("required", ())}
        assert set(route.related) <= specs.keys()
        for calls in (text for example in route.examples for text in example[1::2]):
            lines = [line for line in calls.splitlines() if line not in (notation.MORE, f"{REPLY}()")]
            assert len(notation.read(calls, list(specs.values()))) == len(lines), calls
