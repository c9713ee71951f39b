import json

import pytest

from assistant.config.file import load_settings, save_settings
from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Nobody
from assistant.core.cancellation import Cancellation
from assistant.core.events import Notice
from assistant.core.messages import Attachment, from_model, from_user
from assistant.core.model import Request, complete
from assistant.errors import Failure, ImagesRefused, MissingSetup, Misuse, Passing
from assistant.models.choice import ChosenModel
from assistant.models.endpoint import hosted_endpoint
from tests.fakes import chat_server as wire
from tests.fakes.server import Response

SHAPE = {"type": "object"}
CALL = {"index": 0, "id": "c1", "function": {"name": "calculate", "arguments": '{"expression": "1+1"}'}}


@pytest.fixture
def chat(events):
    save_settings({"memory.learn": False})
    return lambda **options: Coordinator(Options(**options), Nobody(), events.append)


def refusal(message, status=400):
    return Response({"error": {"message": message}}, status, {"retry-after-ms": "1"})


def ask(*messages, name="scripted", **fields):
    model = ChosenModel(name, load_settings(), print)
    return complete(model, Request("", list(messages or [from_user("hi")]), **fields), Cancellation())


def test_reasoning_and_signatures_go_back_to_their_own_endpoint_alone(chat_server, chat):
    signature = {"google": {"thought_signature": "abc"}}
    chat_server.replies = [
        wire.events(
            wire.delta(reasoning_content="let me "),
            wire.delta(reasoning_content="see", tool_calls=[CALL]),
            wire.delta("stop", tool_calls=[{"index": 0, "extra_content": signature}]),
        )
    ]
    chat().answer("sum")
    for model in ("scripted", "another"):
        resumed = chat(model=model)
        resumed.resume()
        resumed.answer("again")
    _, within_turn, after_resume, elsewhere = (body["messages"][2:3] for body in chat_server.bodies)
    assert within_turn == after_resume
    assert within_turn[0]["reasoning_content"] == "let me see"
    assert within_turn[0]["tool_calls"][0]["extra_content"] == signature
    assert "reasoning_content" not in elsewhere[0]
    assert "extra_content" not in elsewhere[0]["tool_calls"][0]


def test_a_refused_reasoning_field_is_dropped_and_not_sent_again(chat_server, chat):
    chat_server.replies = [wire.events(wire.delta("stop", content="Hi", reasoning="hmm"))]
    chat_server.otherwise = lambda body: (
        refusal("reasoning is unsupported", 422) if "hmm" in json.dumps(body) else "OK."
    )
    coordinator = chat()
    assert [coordinator.answer(text).text for text in "abc"] == ["Hi", "OK.", "OK."]
    assert len(chat_server.bodies) == 4


def test_no_limit_or_temperature_is_sent_by_default(chat_server):
    ask()
    assert not chat_server.bodies[0].keys() & {"temperature", "max_tokens", "max_completion_tokens"}


def test_refused_parameters_are_replaced_once_and_remembered(chat_server):
    def strict(body):
        refused = body.keys() & {"max_tokens", "temperature"}
        return refusal(f"Unsupported parameter: '{min(refused)}'") if refused else "OK."

    save_settings({"temperature": 0.2, "max_output_tokens": 50})
    chat_server.otherwise = strict
    first, second = ask(), ask()
    assert "takes no temperature" in first.notices[0]
    assert (second.notices, len(chat_server.bodies), chat_server.bodies[-1]["max_completion_tokens"]) == ((), 4, 50)


@pytest.mark.parametrize(
    ("accepted", "last"), [(["json_object"], {"type": "json_object", "schema": SHAPE}), ([], None)]
)
def test_a_refused_schema_is_sent_in_a_plainer_form_and_then_not_at_all(chat_server, accepted, last):
    def picky(body):
        wanted = body.get("response_format")
        return refusal("validation error: response_format", 500) if wanted and wanted["type"] not in accepted else "{}"

    chat_server.structured, chat_server.otherwise = None, picky
    assert ask(schema=SHAPE).message.text == "{}"
    assert chat_server.bodies[-1].get("response_format") == last


def test_broken_arguments_do_not_poison_the_history(chat_server, chat):
    broken = CALL | {"function": {"name": "calculate", "arguments": '{"expression":"1'}}
    chat_server.replies = [wire.events(wire.delta("length", tool_calls=[broken]))]
    assert chat().answer("sum").calls[0][1].status == "error"
    assert chat_server.bodies[1]["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"


def test_a_server_that_drops_part_of_the_prompt_is_noticed(chat_server):
    usage = {"choices": [], "usage": {"prompt_tokens": 2048, "completion_tokens": 1}}
    chat_server.otherwise = wire.events(wire.delta("stop", content="OK."), usage)
    assert "OLLAMA_CONTEXT_LENGTH" in ask(from_user("some words " * 2400)).notices[0]
    assert not ask().notices


def test_a_conversation_too_long_for_the_server_loses_its_oldest_turns(chat_server):
    chat_server.otherwise = lambda body: refusal("exceeds the context size") if len(body["messages"]) > 12 else "OK."
    history = [message for _ in range(10) for message in (from_user("word " * 200), from_model("Yes."))]
    assert ask(*history, from_user("last")).message.text == "OK."
    assert chat_server.bodies[-1]["messages"][-1]["content"] == "last"


def test_a_refused_picture_does_not_break_later_turns(chat_server):
    chat_server.otherwise = lambda body: Response("too large", 413) if "base64" in json.dumps(body) else "OK."
    picture = from_user("look", (Attachment("a.jpg", image=b"x" * 99, media_type="image/jpeg"),))
    with pytest.raises(ImagesRefused):
        ask(picture)
    assert ask(picture, from_model("Nice."), from_user("hi")).message.text == "OK."


@pytest.mark.parametrize(
    ("response", "kind", "said"),
    [
        (refusal("bad key", 401), MissingSetup, "Check ASSISTANT_API_KEY"),
        (refusal("no such model", 404), MissingSetup, "no such model"),
        (refusal("slow down", 429), Passing, "slow down"),
        (refusal("no credit", 402), Failure, "no credit"),
        (Response([{"error": {"message": "in a list"}}], 400), Failure, "in a list"),
        (Response({"error": {"message": "under 200"}}), Failure, "under 200"),
        (wire.events({"error": {"message": "mid-stream"}}), Failure, "mid-stream"),
        (wire.events(wire.delta(content="Half"), done=False), Passing, "ended early"),
        (Response("<html>", headers={"Content-Type": "text/html"}), Failure, "end in /v1"),
        (Response("data: {oops\n\n", headers={"Content-Type": "text/event-stream"}), Failure, "end in /v1"),
    ],
)
def test_a_servers_fault_is_explained(chat_server, response, kind, said):
    chat_server.otherwise = response
    with pytest.raises(kind, match=said):
        ask()


def test_a_server_that_does_not_stream_still_answers(chat_server):
    chat_server.otherwise = Response({"choices": [{"message": {"content": "Whole."}, "finish_reason": "stop"}]})
    assert ask().message.text == "Whole."


def test_openais_key_and_headers_go_to_nobody_else(chat_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: for-openai\nAuthorization: Bearer for-openai")
    ask()
    save_settings({"key_commands.ASSISTANT_API_KEY": "echo from-a-command"})
    ask()
    assert "for-openai" not in str([each.headers for each in chat_server.received])
    assert [each.headers.get("authorization") for each in chat_server.received] == [None, "Bearer from-a-command"]


def test_a_local_server_is_reached_whatever_the_proxy_variables_say(chat_server, monkeypatch, closed_url):
    monkeypatch.setenv("ALL_PROXY", closed_url.replace("http", "socks"))
    monkeypatch.setenv("HTTP_PROXY", closed_url)
    assert ask().message.text == "OK."


def test_a_remote_server_is_reached_through_the_proxy(chat_server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", chat_server.url)
    save_settings({"base_url": "http://models.invalid/v1"})
    assert ask().message.text == "OK."
    assert chat_server.received[0].headers["host"] == "models.invalid"


def test_proxy_schemes_are_mended_or_named(monkeypatch):
    save_settings({"base_url": "http://models.invalid/v1"})
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:1080")
    assert hosted_endpoint("m", load_settings()).proxy == "socks5://127.0.0.1:1080"
    monkeypatch.setenv("ALL_PROXY", "gopher://me:hunter2@127.0.0.1")
    with pytest.raises(Misuse, match="ALL_PROXY") as caught:
        hosted_endpoint("m", load_settings())
    assert "hunter2" not in str(caught.value)


def test_responses_are_not_stored_and_reasoning_is_replayed(serve, chat, monkeypatch):
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque"}
    call = {"type": "function_call", "call_id": "c1", **CALL["function"]}
    done = {"type": "response.completed", "response": {"usage": {"input_tokens": 7, "output_tokens": 2}}}
    replies = [
        wire.events(*({"type": "response.output_item.done", "item": item} for item in (reasoning, call)), done),
        wire.events({"type": "response.output_text.delta", "delta": "Two."}, done),
    ]
    server = serve(lambda _: replies.pop(0))
    save_settings({"providers.openai.base_url": server.url})
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    answer = chat(model="openai").answer("sum")
    second = server.received[1]
    assert (answer.text, answer.usage.input_tokens, second.path, second.json["store"]) == (
        "Two.",
        14,
        "/responses",
        False,
    )
    assert second.json["input"][1] == reasoning
    assert [item["type"] for item in second.json["input"][2:]] == ["function_call", "function_call_output"]


def test_the_first_run_takes_openai_only_if_its_key_is_set_and_records_that(chat, events, monkeypatch):
    server = wire.ChatServer()
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    chat().answer("hi")
    chat().answer("hi")
    server.close()
    assert load_settings().model.startswith("openai:")
    assert server.received[0].path == "/chat/completions"
    assert sum(isinstance(event, Notice) and "memories" in event.text for event in events) == 1


def test_a_key_set_later_does_not_move_a_recorded_choice(chat, monkeypatch):
    save_settings({"model": "local"})
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    assert chat().model.name == "local"


def test_the_start_of_each_request_is_the_same_bytes(chat_server, chat):
    coordinator = chat()
    coordinator.answer("one")
    coordinator.answer("two")
    first, second = chat_server.bodies
    assert (second["messages"][:2], second["tools"]) == (first["messages"], first["tools"])
    assert "Now:" in second["messages"][-1]["content"]
    assert len(chat_server.received[0].body.decode()) <= 12_000
