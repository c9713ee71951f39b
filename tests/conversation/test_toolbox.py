import pytest

from assistant.config.file import save_settings
from assistant.conversation.toolbox import shortlist
from assistant.core.model import ToolSpec
from assistant.models.embedder import embedder_ready


def spec(name, description):
    return ToolSpec(name, description, {"type": "object", "properties": {"anything": True}})


FILLERS = [spec(f"db__query_table{number}", f"Query the table number {number}.") for number in range(197)]
SPECS = [
    *FILLERS[:100],
    spec("shop__trackParcel", "Gives the status."),
    spec("home__dim", "Lower the brightness of the lamps."),
    spec("post__send", "发送电子邮件"),
    *FILLERS[100:],
]


def names(request, limit=5):
    return [each.name for each in shortlist(SPECS, request, limit)]


@pytest.mark.parametrize(
    ("request_text", "wanted"),
    [("Where are my parcels?", "shop__trackParcel"), ("帮我发一封邮件", "post__send"), ("use home__dim", "home__dim")],
)
def test_words_pick_the_tool(request_text, wanted):
    assert names(request_text) == [wanted]


def test_the_limit_holds_and_the_order_is_kept():
    chosen = names("query table 150 about a parcel")
    assert len(chosen) == 5
    assert chosen[-2:] == ["shop__trackParcel", "db__query_table150"]


def test_a_few_tools_are_all_offered():
    assert shortlist(SPECS[:3], "hello", 5) == tuple(SPECS[:3])


def test_meaning_picks_the_tool_when_no_word_does(real_cache):
    save_settings({"memory.embeddings": True})
    if not embedder_ready():
        pytest.skip("the embedder is not downloaded")
    assert [each.name for each in shortlist(SPECS[95:105], "把灯调暗一点", 1)] == ["home__dim"]


def test_a_long_message_fits_a_small_window_beside_the_tools_that_suit_it(chat_server, assistant):
    save_settings({"context_window": 4096})
    chat_server.otherwise = lambda body: " ".join(tool["function"]["name"] for tool in body["tools"])
    offered = assistant("ask", "What is the weather forecast? " + "Do tell. " * 450).stdout.split()
    assert "weather" in offered
    assert len(offered) <= 6
