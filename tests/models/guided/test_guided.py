"""Guided calling, with the model's part scripted and the shortlist made from words alone."""

import pytest

from assistant.config.file import save_settings
from assistant.conversation.toolbox import load_tools
from assistant.core.cancellation import Cancellation
from assistant.core.events import ignore
from assistant.core.messages import Attachment, Result, ToolCall, from_model, from_tool, from_user
from assistant.core.model import Example, Request, ToolSpec, complete
from assistant.models.guided.model import GuidedModel
from assistant.models.guided.routes import FOLLOW_UP, REPLY, examples_of, labelled_requests, narrowed, routes
from assistant.models.guided.vetting import Vetting
from tests.fakes.model import ScriptedModel


@pytest.fixture
def specs():
    return tuple(tool.spec for tool in load_tools("", ignore))


@pytest.fixture
def choose(specs):
    def run(text, *written, history=(), attachments=(), **fields):
        run.model = ScriptedModel(*written, small=True)
        request = Request("", [*history, from_user(text, attachments)], specs, calls_only=True, **fields)
        calls = complete(GuidedModel(run.model, lark=True), request, Cancellation()).message.calls
        return [(call.name, call.arguments, *call.missing) for call in calls]

    return run


def exchange(text, name, result="done", **arguments):
    call = ToolCall(name, arguments)
    return [from_user(text), from_model("", (call,)), from_tool(call, Result(result)), from_model(result)]


def test_every_built_in_tool_is_taught_with_examples_that_fit_it(specs):
    assert {spec.name for spec in specs} == routes().keys() - {REPLY} == labelled_requests().keys() - {REPLY, FOLLOW_UP}
    for spec in specs:
        route = routes()[spec.name]
        named = {*route.copied, *route.figures, *route.whole, *route.written, *route.carried}
        assert named <= spec.parameters["properties"].keys()
        for example, (_, *values) in zip(examples_of(narrowed(spec)), route.examples, strict=True):
            assert list(example.calls[0].arguments.values()) == values


def test_an_argument_that_was_said_is_kept_and_one_that_was_not_is_dropped(choose):
    assert choose("will it rain in Bergen", 'weather("Bergen")') == [("weather", {"place": "Bergen"})]
    assert choose("will it rain tomorrow", 'weather("London", "tomorrow")') == [("weather", {"when": "tomorrow"})]
    assert choose("remind me to call my mom", 'add_reminder("call my mom", "at 5")') == [
        ("add_reminder", {"text": "call my mom"})
    ]


def test_a_required_argument_that_nobody_gave_is_missing(choose):
    assert choose("I need help with some arithmetic", 'calculate("2 + 2")') == [("calculate", {}, "expression")]


def test_the_currency_beside_the_amount_is_the_one_converted_from(choose):
    (call,) = choose("how many yen can I get for 100 dollars", 'currency("yen", "dollars", 100)')
    assert call == ("currency", {"source": "dollars", "target": "yen", "amount": 100})


def test_a_follow_up_keeps_the_place(choose):
    history = exchange("北京天气怎么样", "weather", place="北京")
    assert choose("需要带雨伞吗", "weather()", history=history) == [("weather", {"place": "北京"})]
    assert choose("what about Lima?", 'weather("Lima")', history=history) == [("weather", {"place": "Lima"})]


def test_figures_may_come_from_the_last_result_or_an_attachment(choose):
    history = exchange("what is 6 times 70", "calculate", "6 × 70 = 420", expression="6 * 70")
    assert choose("multiply that by 3", 'calculate("420 * 3")', history=history) == [
        ("calculate", {"expression": "420 * 3"})
    ]
    receipt = (Attachment("receipt.png", "TOTAL 58.32"),)
    assert choose("split the total between 4 people", 'calculate("58.32 / 4")', attachments=receipt)[0][1]


def test_two_requests_in_one_message_get_a_call_each(choose):
    calls = choose("What time is it in Lima and how is the weather in Oslo?", 'clock("Lima")', 'weather("Oslo")')
    assert calls == [("clock", {"place": "Lima"}), ("weather", {"place": "Oslo"})]


@pytest.mark.parametrize(("text", "expression"), [("15*28+17", "15*28+17"), ("What is (2 + 3) ^ 2?", "(2 + 3) ^ 2")])
def test_bare_arithmetic_needs_no_model(choose, text, expression):
    assert choose(text) == [("calculate", {"expression": expression})]


@pytest.mark.parametrize("text", ["2027-01-02", "555-0100", "what is 9/11", "+44 20 7946 0000"])
def test_what_only_looks_like_arithmetic_is_not_taken_for_it_unasked(choose, text):
    assert choose(text, "reply()") == [] or choose.model.requests


def test_a_correction_outweighs_the_shortlist(choose):
    text, meant = "tell me a joke about cats", ToolCall("list_reminders", {})
    assert choose(text) == []
    assert choose(text, examples=(Example(text, (meant,)),)) == [("list_reminders", {})]


def test_code_is_written_in_a_request_of_its_own(choose):
    calls = choose("run Python code to print the first 5 squares", "Sure:\n```python\nprint(1)\n```\nEnjoy.")
    assert calls == [("run_python", {"code": "print(1)"})]


def test_the_examples_that_open_each_request_never_change(choose):
    choose("will it rain in Bergen", 'weather("Bergen")')
    first = choose.model.requests[0]
    choose("draw a picture of a kite", 'draw("a kite")')
    second = choose.model.requests[0]
    shared = len(first.messages) - 2
    assert (first.system, first.messages[:shared]) == (second.system, second.messages[:shared])


def test_a_small_model_behind_a_server_is_guided_by_a_schema(assistant, chat_server):
    save_settings({"guided": True})
    chat_server.structured = {"calls": [{"name": "calculate", "arguments": {"expression": "23 * 19"}}]}
    assert "437" in assistant("ask", "what is 23 times 19").stdout
    (body,) = chat_server.bodies
    assert "tools" not in body


def test_a_date_that_the_model_skips_is_filled_in_and_a_short_answer_keeps_it(choose):
    assert choose("will it rain next Tuesday", "weather()") == [("weather", {"when": "next Tuesday"})]
    history = exchange("will it rain tomorrow", "weather", when="tomorrow")
    assert choose("in Cairo", 'weather("Cairo")', history=history) == [
        ("weather", {"when": "tomorrow", "place": "Cairo"})
    ]


class TestUnfamiliarTools:
    @pytest.fixture
    def specs(self):
        properties = {"city": {"type": "string"}, "weight": {"type": "number"}, "carrier": {"type": "string"}}
        schema = {"properties": properties, "required": ["city", "weight"]}
        return (ToolSpec("post__quote", "Get the cost of sending a parcel.", schema),)

    def test_an_invented_option_is_dropped_and_an_invented_further_call_is_not_made(self, choose):
        written = 'quote(city="Porto", weight=2, carrier="FedEx"); quote(city="Lyon", weight=9)'
        calls = choose("cost of sending a 2 kg parcel to Porto, by 5 o'clock", written)
        assert calls == [("post__quote", {"city": "Porto", "weight": 2})]

    def test_each_item_of_a_list_gets_its_call(self, choose):
        written = "; ".join(f'quote(city="{city}", weight=2)' for city in ("Porto", "Lyon", "Porto"))
        calls = choose("cost of sending a 2 kg parcel to Porto and Lyon", written)
        assert [arguments["city"] for _, arguments in calls] == ["Porto", "Lyon"]

    def test_an_unrelated_request_never_reaches_the_model(self, choose):
        assert choose("who wrote Middlemarch") == []

    def test_a_figure_that_nobody_gave_is_asked_for_and_the_answer_completes_the_call(self, choose, specs):
        asked = from_user("cost of sending a parcel to Porto")
        model = GuidedModel(ScriptedModel('quote(city="Porto", weight=5)', small=True), lark=True)
        question = complete(model, Request("", [asked], specs), Cancellation()).message
        assert (question.calls, "weight" in question.text) == ((), True)
        calls = choose("3 kg", 'quote(city="Porto", weight=3)', history=[asked, question])
        assert calls == [("post__quote", {"city": "Porto", "weight": 3})]

    @pytest.mark.parametrize(("described", "written", "rate"), [("In percent.", 0.05, 5), ("As a decimal.", 5, 0.05)])
    def test_a_percentage_takes_the_form_that_the_tool_describes(self, described, written, rate):
        spec = ToolSpec("f", "", {"properties": {"rate": {"type": "number", "description": described}}})
        assert Vetting("at 5%").vetted(ToolCall("f", {"rate": written}), spec).arguments == {"rate": rate}


def test_a_question_with_an_address_reads_the_page(choose):
    url = "https://ferries.example/times"
    assert choose(f"When does the boat leave? See {url}", f'read_url("{url}")')[0][0] == "read_url"


@pytest.mark.parametrize(
    ("text", "written", "tool"),
    [
        ("whats the wether in Bern", 'weather("Bern")', "weather"),
        ("convrt 20 dolars to euros", 'currency("dolars", "euros", 20)', "currency"),
    ],
)
def test_a_mistyped_request_reaches_its_tool(choose, text, written, tool):
    assert choose(text, written)[0][0] == tool


@pytest.mark.parametrize("written", ['currency("Swiss money", "£30", 30)', 'currency("£30", "Swiss money")'])
def test_an_amount_is_taken_out_of_its_unit(choose, written):
    wanted = {"source": "£", "target": "Swiss money", "amount": 30}
    assert choose("how much Swiss money for £30", written) == [("currency", wanted)]


def test_a_follow_up_that_names_only_a_target_keeps_the_source(choose):
    history = exchange("20 pounds in yen", "currency", source="pounds", target="yen", amount=20)
    wanted = {"source": "pounds", "target": "euros", "amount": 20}
    assert choose("and in euros?", 'currency("euros", "yen", 20)', history=history) == [("currency", wanted)]


def sent_for_a_reply(*messages):
    model = ScriptedModel("OK.", small=True)
    complete(GuidedModel(model, lark=True), Request("", list(messages)), Cancellation())
    return model.requests[-1]


@pytest.mark.parametrize(("question", "opening"), [("may I smoke?", "According to the text,"), ("can you cut it?", "")])
def test_a_yes_or_no_question_on_a_text_is_answered_from_it(question, opening):
    assert sent_for_a_reply(from_user(question, (Attachment("rules.txt", "No smoking."),))).opening == opening


def test_older_refusals_are_not_shown_to_be_copied():
    said = ["one", "I'm sorry, but I cannot.", "two", "Fine.", "three", "I'm sorry, no.", "why not?"]
    messages = [(from_model if number % 2 else from_user)(text) for number, text in enumerate(said)]
    assert [each.text for each in sent_for_a_reply(*messages).messages] == said[2:]
