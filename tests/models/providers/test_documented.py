"""Each provider's documented behaviour, played by a server on loopback at that provider's address setting."""

import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import structs

from assistant.config.file import load_settings, save_settings
from assistant.core.cancellation import Cancellation
from assistant.core.events import ignore
from assistant.core.messages import Attachment, Result, ToolCall, from_model, from_tool, from_user
from assistant.core.model import Request, ToolSpec, Usage
from assistant.errors import Failure, ImagesRefused, MissingSetup, Misuse, Passing
from assistant.models.endpoint import PROVIDERS, hosted_endpoint
from assistant.models.providers.discovery import chat_endpoint
from assistant.models.providers.model import HostedModel
from tests.fakes.chat_server import delta, events
from tests.fakes.server import Response

OBJECT = {"type": "object", "properties": {}}
CLOCK = ToolSpec("clock", "The time.", OBJECT)
CALL = ToolCall("clock", {}, "c1")
PICTURE = Attachment("a.png", image=b"png", media_type="image/png")
FOREIGN_HISTORY = [from_user("time?"), from_model("", (CALL,)), from_tool(CALL, Result("noon"))]


@pytest.fixture
def named(chat_server, monkeypatch):
    """Points a provider at the server, and gives the name of a model there."""

    def point(provider, model="m"):
        monkeypatch.setenv(PROVIDERS[provider].key_variable, "sk-dummy-key")
        save_settings({f"providers.{provider}.base_url": f"{chat_server.url}/v1"})
        return f"{provider}:{model}"

    chat_server.structured = None
    return point


def found(name):
    return chat_endpoint(name, load_settings(), ignore)


def stream(name, *messages, **fields):
    request = Request("", list(messages or [from_user("hi")]), **fields)
    return list(HostedModel(found(name)).respond(request, Cancellation()))


def ask(name, *messages, **fields):
    return stream(name, *messages, **fields)[-1]


def refusal(message, status=400, **more):
    return Response({"error": {"message": message, **more}}, status)


def tools_in(body):
    return [each["function"] for each in body.get("tools", ())]


def deepseek(body):
    if "tools" in body and any(m["role"] == "assistant" and "reasoning_content" not in m for m in body["messages"]):
        return refusal("The `reasoning_content` in the thinking mode must be passed back to the API.")
    if body.get("response_format", {}).get("type") == "json_schema":
        return refusal("This response_format type is unavailable now")
    return events(delta(reasoning_content="hmm"), delta("stop", content="OK."))


@pytest.mark.parametrize(("by_name", "requests"), [(True, 2), (False, 3)])
def test_deepseek_always_gets_reasoning_back(chat_server, named, by_name, requests):
    name, chat_server.otherwise = named("deepseek") if by_name else "scripted", deepseek
    reply = ask(name, *FOREIGN_HISTORY, tools=(CLOCK,))
    ask(name, *FOREIGN_HISTORY, reply.message, from_user("and?"), tools=(CLOCK,))
    sent = [m["reasoning_content"] for m in chat_server.bodies[-1]["messages"] if m["role"] == "assistant"]
    assert (sent, len(chat_server.bodies)) == (["", "hmm"], requests)


def test_a_providers_row_applies_at_base_url_too_but_not_its_key(monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "sk-dummy-key")
    save_settings({"base_url": "https://api.deepseek.com/v1"})
    bare, by_name = (hosted_endpoint(name, load_settings()) for name in ("m", "deepseek"))
    assert (bare.quirks, bare.key) == (by_name.quirks, "")


@pytest.mark.parametrize("word", ["anyOf", "oneOf", "allOf"])
def test_alternatives_at_the_top_of_a_schema_are_joined(chat_server, named, word):
    branches = [{"properties": {"id": {"type": "integer"}}, "required": ["id"]}, {"$ref": "#/$defs/ByName"}]
    by_name = {"properties": {"id": {"type": "string"}, "name": {"type": "string"}}}
    ask(
        named("anthropic"), tools=(ToolSpec("find", "Finds.", OBJECT | {word: branches, "$defs": {"ByName": by_name}}),)
    )
    (sent,) = tools_in(chat_server.bodies[0])
    assert word not in sent["parameters"]
    assert sent["parameters"]["properties"] == {
        "id": {"anyOf": [{"type": "integer"}, {"type": "string"}]},
        "name": {"type": "string"},
    }
    assert '"required":["id"]' in sent["description"]


@pytest.mark.parametrize(
    "said",
    [
        "tools.{index}.custom.input_schema: JSON schema is invalid, and does not support this",
        "* GenerateContentRequest.tools[0].function_declarations[{index}].parameters.properties[image]: missing field",
        "Invalid 'tools[{index}].function.description': string too long",
        "Invalid schema for function '{name}': array schema missing items",
    ],
)
def test_a_refused_tool_is_left_out_and_named_and_the_others_stay(chat_server, said):
    def picky(body):
        bad = [(index, each["name"]) for index, each in enumerate(tools_in(body)) if each["name"].startswith("bad")]
        return refusal(said.format(index=bad[0][0], name=bad[0][1])) if bad else "OK."

    chat_server.otherwise = picky
    tools = tuple(structs.replace(CLOCK, name=name) for name in ("one", "bad1", "two", "bad2"))
    first, another_conversation = ask("scripted", tools=tools), ask("scripted", tools=tools)
    assert [each["name"] for each in tools_in(chat_server.bodies[-1])] == ["one", "two"]
    assert "bad1, bad2" in first.notices[0]
    assert (another_conversation.notices, len(chat_server.bodies)) == (first.notices, 4)


@pytest.mark.parametrize(
    "said",
    ["temperature is not supported", "temperature must be below 1", "tools are not supported", "bad reasoning_content"],
)
def test_nothing_is_learnt_from_a_retry_that_fails(chat_server, said):
    save_settings({"temperature": 1.5})
    chat_server.otherwise = refusal(said)
    with pytest.raises(Failure, match=said):
        ask("scripted", tools=(CLOCK,))
    chat_server.otherwise = "OK."
    assert not ask("scripted", tools=(CLOCK,)).notices
    assert chat_server.bodies[-1] == chat_server.bodies[0]


def test_a_bad_value_is_reported_and_not_taken_for_an_unsupported_parameter(chat_server):
    save_settings({"max_output_tokens": 99_999})
    chat_server.otherwise = lambda body: refusal("max_tokens must be at most 8192") if "max_tokens" in body else "OK."
    with pytest.raises(Failure, match="at most 8192"):
        ask("scripted")


def test_each_provider_gets_its_own_headers_alone(chat_server, named, monkeypatch):
    chat_server.replies = [refusal("anthropic-workspace-id is required for this API key")]
    with pytest.raises(MissingSetup, match=r"providers\.anthropic\.headers\.anthropic-workspace-id"):
        ask(named("anthropic"))
    monkeypatch.setenv("GATEWAY", "pass")
    save_settings({"providers.anthropic.headers.anthropic-workspace-id": "w1", "headers.api-key": "my ${GATEWAY}"})
    for name in (named("anthropic"), named("gemini"), "scripted"):
        ask(name)
    sent = [(each.headers.get("anthropic-workspace-id"), each.headers.get("api-key")) for each in chat_server.received]
    assert sent[1:] == [("w1", None), (None, None), (None, "my pass")]


@pytest.mark.parametrize(("name", "value"), [("X-A", "one\r\nX-B: two"), ("X A", "one"), ("X-A", "北")])
def test_a_header_that_cannot_be_sent_is_named(chat_server, name, value):
    save_settings({"headers": {name: value}})
    with pytest.raises(Misuse, match=name):
        ask("scripted")


def test_a_key_follows_neither_the_general_base_url_nor_a_redirect(chat_server, named, serve, monkeypatch):
    monkeypatch.setenv("DASHSCOPE_API_KEY", "sk-dummy-key")
    assert hosted_endpoint("dashscope", load_settings()).base_url == PROVIDERS["dashscope"].base_url
    elsewhere = serve(lambda _: "")
    chat_server.otherwise = Response(status=307, headers={"Location": elsewhere.url})
    with pytest.raises(MissingSetup, match="base URL"):
        ask(named("dashscope"))
    assert not elsewhere.received


def test_another_regions_address_in_base_url_is_not_passed_over_in_silence(monkeypatch):
    monkeypatch.setenv("DASHSCOPE_API_KEY", "sk-dummy-key")
    singapore = "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"
    save_settings({"base_url": singapore})
    with pytest.raises(Misuse, match=rf"providers\.dashscope\.base_url {singapore}"):
        hosted_endpoint("dashscope", load_settings())
    save_settings({"providers.dashscope.base_url": singapore})
    assert hosted_endpoint("dashscope", load_settings()).base_url == singapore


@pytest.mark.parametrize("own", ["12306-mcp__trains", "-x__y", "9" * 64])
def test_gemini_gets_names_that_start_with_a_letter_and_the_user_keeps_theirs(chat_server, named, own):
    chat_server.otherwise = lambda body: ToolCall(tools_in(body)[0]["name"], {})
    tools = (structs.replace(CLOCK, name=own),)
    reply = ask(named("gemini"), tools=tools)
    ask(named("gemini"), from_user("hi"), reply.message, from_tool(reply.message.calls[0], Result("")), tools=tools)
    (sent,), (earlier,) = tools_in(chat_server.bodies[1]), chat_server.bodies[1]["messages"][2]["tool_calls"]
    assert re.fullmatch(r"[A-Za-z_][\w-]{0,63}", sent["name"])
    assert (reply.message.calls[0].name, earlier["function"]["name"]) == (own, sent["name"])
    assert earlier["extra_content"]["google"]["thought_signature"]


@pytest.mark.parametrize("said", ["API key not valid. Please pass a valid API key.", "API key expired. Please renew."])
def test_geminis_400_for_a_bad_key_names_the_key(chat_server, named, said):
    chat_server.otherwise = Response([{"error": {"code": 400, "message": said, "status": "INVALID_ARGUMENT"}}], 400)
    with pytest.raises(MissingSetup, match="GEMINI_API_KEY"):
        ask(named("gemini"))


def test_openrouters_reasoning_goes_back_in_whole_blocks(chat_server, named):
    text, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "index": 1}
    pieces = [text | {"text": "Let", "signature": None}, text | {"text": " me"}, text | {"signature": "S"}]
    rest = [text | {"text": "Again", "signature": "T"}, sealed | {"data": "x"}, sealed | {"data": "y"}]
    chat_server.replies = [events(*(delta(reasoning_details=[each]) for each in pieces + rest), delta("stop"))]
    ask(named("openrouter"), from_user("hi"), ask(named("openrouter")).message, from_user("and?"))
    whole = text | {"text": "Let me", "signature": "S"}
    assert chat_server.bodies[1]["messages"][2]["reasoning_details"] == [whole, *rest]


def test_openrouters_404_may_be_about_pictures_or_tools(chat_server, named):
    def route(body):
        lacking = "image input" if "base64" in json.dumps(body) else "tool use" if "tools" in body else ""
        return refusal(f"No endpoints found that support {lacking}", 404) if lacking else "OK."

    chat_server.otherwise = route
    with pytest.raises(ImagesRefused):
        ask(named("openrouter"), from_user("look", (PICTURE,)))
    assert "takes no tools" in ask(named("openrouter"), tools=(CLOCK,)).notices[0]


@pytest.mark.parametrize("status", [400, 200])
def test_openrouter_gives_the_cause_in_its_metadata(chat_server, named, status):
    cause = json.dumps({"type": "error", "error": {"message": "credit balance is too low"}})
    chat_server.otherwise = refusal("Provider returned error", status, metadata={"raw": cause})
    with pytest.raises(Failure, match="Provider returned error: credit balance is too low"):
        ask(named("openrouter"))


def test_mistral_sends_content_in_parts(chat_server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "hmm"}]}
    parts = [delta(content=[thinking]), delta(content=[thinking, {"type": "text", "text": "Hi"}])]
    chat_server.otherwise = events(*parts, delta("stop", content=" there"))
    *shown, reply = stream("scripted")
    assert "".join(shown) == reply.message.text == "Hi there"


def test_a_wait_that_the_server_asks_for_is_kept_or_else_reported(chat_server, monkeypatch):
    pauses = []
    monkeypatch.setattr(Cancellation, "sleep", lambda _, seconds: pauses.append(seconds))
    chat_server.replies = [Response("", 429, {"Retry-After": wait}) for wait in ("7", "3600")]
    with pytest.raises(Passing, match="429"):
        ask("scripted")
    assert (pauses, len(chat_server.received)) == ([7], 2)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.sampled_from(["a", "北", "\ud83d", "\ude00", "\u2028"]), min_size=1, max_size=6))
def test_halves_of_an_emoji_join_and_a_lone_one_is_replaced(chat_server, units):
    arguments = [{"function": {"name": "clock", "arguments": each}} for each in ('{"a": "', *units, '"}')]
    deltas = [*(delta(content=each, reasoning=each) for each in ["x", *units]), delta(tool_calls=arguments)]
    chat_server.otherwise = events(*deltas, delta("stop"))
    *shown, reply = stream("scripted")
    expected = re.sub("[\ud800-\udfff]", "\ufffd", "".join(units).replace("\ud83d\ude00", "😀"))
    assert "".join(shown) == reply.message.text == reply.message.replay.parts["reasoning"] == f"x{expected}"
    assert reply.message.calls[0].arguments == {"a": expected}


def results_with_a_picture():
    second = structs.replace(CALL, id="c2")
    results = [from_tool(CALL, Result("a chart", images=(PICTURE,))), from_tool(second, Result("text"))]
    return [from_user("look"), from_model("", (CALL, second)), *results]


def test_a_tools_picture_follows_the_whole_round_of_results(chat_server):
    ask("scripted", *results_with_a_picture())
    sent = chat_server.bodies[0]["messages"][3:]
    assert [each["role"] for each in sent] == ["tool", "tool", "user"]
    assert sent[2]["content"][1]["image_url"]["url"] == "data:image/png;base64,cG5n"


def test_mistral_wants_a_reply_between_results_and_that_picture(chat_server):
    def ordered(body):
        roles = " ".join(each["role"] for each in body["messages"])
        return refusal("Unexpected role 'user' after role 'tool'") if "tool user" in roles else "OK."

    chat_server.otherwise = ordered
    ask("scripted", *results_with_a_picture())
    assert "base64" in json.dumps(chat_server.bodies[-1])


def test_a_tools_picture_is_refused_like_any_other_and_is_not_sent_to_a_model_that_does_not_see(chat_server):
    chat_server.replies = [refusal("image input is not supported", 500)]
    with pytest.raises(ImagesRefused):
        ask("scripted", *results_with_a_picture())
    save_settings({"sees_images": False})
    ask("scripted", *results_with_a_picture())
    assert chat_server.bodies[-1]["messages"][3]["content"] == "a chart\n[picture left out]"


def responded(**usage):
    return events({"type": "response.completed", "response": {"usage": usage}})


def test_responses_take_a_picture_within_the_result(chat_server, named):
    chat_server.otherwise = responded()
    ask(named("openai"), *results_with_a_picture())
    with_picture, plain = (each["output"] for each in chat_server.bodies[0]["input"][-2:])
    assert ([each["type"] for each in with_picture], plain) == (["input_text", "input_image"], "text")


@pytest.mark.parametrize(
    ("provider", "schema", "tools", "held_to"),
    [
        ("openai", OBJECT, (CLOCK,), "json_schema"),
        ("openai", {"type": "array"}, (), None),
        ("openai", OBJECT | {"oneOf": []}, (), None),
        ("deepseek", OBJECT, (), "json_object"),
        ("deepseek", {"type": "array"}, (), None),
        ("anthropic", OBJECT, (), None),
        *[(name, OBJECT, (), "json_schema") for name in ("gemini", "dashscope", "openrouter", "ollama", "lmstudio")],
        ("gemini", OBJECT, (CLOCK,), None),
    ],
)
def test_a_callers_schema_is_told_in_words_and_held_to_where_it_can_be(
    chat_server, named, provider, schema, tools, held_to
):
    chat_server.otherwise = responded() if provider == "openai" else "{}"
    ask(named(provider), schema=schema, tools=tools, max_tokens=20)
    (body,) = chat_server.bodies
    form = body.get("response_format") or body.get("text", {}).get("format") or {}
    assert form.get("type") == held_to
    assert json.dumps(schema, separators=",:") in (body.get("instructions") or body["messages"][0]["content"])
    assert not body.keys() & {"max_tokens", "max_output_tokens"}


def test_one_refused_schema_does_not_cost_the_next_its_format(chat_server, named):
    chat_server.replies = [refusal("Invalid schema for response_format 'answer': 'uniqueItems' is not permitted")]
    ask("scripted", schema=OBJECT)
    ask("scripted", schema=OBJECT)
    assert ["response_format" in body for body in chat_server.bodies] == [True, False, True]


def counted(**usage):
    return events(delta("stop", content="OK."), {"usage": {"prompt_tokens": 1000, "completion_tokens": 10} | usage})


def test_cost_comes_from_the_provider_or_else_the_price_table(chat_server, named):
    def spent(name, reply):
        chat_server.otherwise = reply
        return ask(name).usage

    cached = {"prompt_tokens_details": {"cached_tokens": 900}}
    assert spent(named("openrouter"), counted(cost=0.25, **cached)) == Usage(1000, 10, 900, 0.25)
    assert spent("scripted", counted(total_tokens=1500)) == Usage(1000, 500)
    assert spent(named("deepseek", "unheard-of"), counted(prompt_cache_hit_tokens=900)) == Usage(1000, 10, 900)
    # GPT-4.1 costs $2 a million tokens in, $0.50 if they are cached, and $8 out.
    reply = responded(input_tokens=1000, output_tokens=10, input_tokens_details={"cached_tokens": 900})
    assert spent(named("openai", "gpt-4.1"), reply).cost == pytest.approx((100 * 2 + 900 * 0.5 + 10 * 8) / 1e6)


@pytest.fixture
def ollama(chat_server, named):
    """It loads a model only when it is asked to."""

    def offer(model="qwen3", **shown):
        loaded = []
        chat_server.pages = {
            "/v1/models": {"data": [{"id": "qwen3:latest", "owned_by": "library"}]},
            "/api/show": {"capabilities": ["thinking"], "model_info": {"x.context_length": 262_144}} | shown,
            "/api/ps": lambda _: {"models": loaded},
            "/api/generate": lambda _: loaded.append({"name": "qwen3:latest", "context_length": 32_768}) or {},
        }
        return named("ollama", model)

    return offer


def test_ollama_tells_the_window_that_it_serves(ollama):
    for name in (ollama(), "qwen3"):
        profile = found(name).profile
        assert (profile.window, profile.sees, profile.local) == (32_768, False, True)
    save_settings({"context_window": 8000})
    assert found(ollama()).profile.window == 8000


@pytest.mark.parametrize(
    ("model", "shown"), [("gpt-oss:120b-cloud", {}), ("glm:cloud", {}), ("mine", {"remote_host": "https://ollama.com"})]
)
def test_ollamas_cloud_models_are_not_local(ollama, model, shown):
    profile = found(ollama(model, **shown)).profile
    assert (profile.local, profile.window) == (False, 262_144)


def test_ollama_does_not_think_away_a_short_answer(chat_server, ollama):
    ask(ollama())
    ask(ollama(), schema=OBJECT, max_tokens=20)
    save_settings({"guided": True})
    ask(ollama(), max_tokens=20)
    sent = [(body.get("reasoning_effort"), body.get("max_tokens")) for body in chat_server.bodies]
    assert sent == [(None, None), ("none", None), ("none", 20)]


@pytest.mark.parametrize(
    ("value", "url"),
    [
        ("nas", "http://nas:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (" '0.0.0.0:9' ", "http://127.0.0.1:9"),
        (":9", "http://127.0.0.1:9"),
        ("::1", "http://[::1]:11434"),
        ("[::]:9", "http://[::1]:9"),
        ("https://example.org/ollama/", "https://example.org/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, value, url):
    monkeypatch.setenv("OLLAMA_HOST", value)
    assert hosted_endpoint("ollama:m", load_settings()).base_url == f"{url}/v1"


@pytest.mark.parametrize(
    ("listing", "window"),
    [
        ({"data": [{"id": "other", "max_model_len": 1111}, {"id": "scripted", "max_model_len": 8192}]}, 8192),
        ({"data": [{"id": "scripted", "context_window": 131_072}]}, 131_072),
        ([{"id": "scripted", "context_length": "65536"}], 65_536),
        ({"data": [{"id": "scripted", "owned_by": "organization_owner"}]}, 9000),
        ({"data": [{"id": "any.gguf", "owned_by": "llamacpp"}]}, 2048),
        ({"data": [{"id": "other", "context_length": 1111}]}, 32_000),
        ({"data": [{"id": "scripted", "context_length": -1}]}, 32_000),
        ({"data": None}, 32_000),
        ("<html>", 32_000),
        (Response(status=503), 32_000),
    ],
)
def test_the_window_is_taken_from_a_server_that_tells(chat_server, listing, window):
    chat_server.pages = {
        "/v1/models": listing,
        "/api/v0/models": {"data": [{"id": "scripted", "type": "llm", "loaded_context_length": 9000}]},
        "/props": {"default_generation_settings": {"n_ctx": 2048}, "modalities": {"vision": False}},
    }
    assert found("scripted").profile.window == window
