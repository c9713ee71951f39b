from assistant.core.messages import Attachment, Result, ToolCall, from_model, from_tool, from_user
from assistant.features.files.citations import citation
from assistant.phrases import use_language

LEASE = (
    "[page 2]\nThe deposit is held in a bank.\n\n[page 14]\nThe deposit is 950 euros.\n\n[page 20]\nDogs are welcome."
)
HITS = "[Times](https://a.test/t)\nIt leaves at seven.\n\n[Fares](https://b.test/f_(x))\nIt costs two pounds."


def attached(text, name="lease.pdf"):
    return [from_user("?", (Attachment(name, text),))]


def called(name, result, **arguments):
    call = ToolCall(name, arguments)
    return [from_user("?"), from_model("", (call,)), from_tool(call, result)]


def test_the_page_that_the_answer_draws_on():
    assert citation("The deposit is 950 euros.", attached(LEASE)) == "Source: lease.pdf, page 14"
    both = citation("It is 950 euros, and dogs are welcome.", attached(LEASE))
    assert both == "Source: lease.pdf, page 14, page 20"


def test_nothing_is_added_to_an_answer_that_cites_or_draws_on_nothing():
    assert citation("950 euros (Page 14).", attached(LEASE)) == ""
    assert citation("Good morning!", attached(LEASE)) == ""
    assert citation("The port is 80.", attached("[server]\nport = 80", "a.ini")) == ""


def test_a_file_that_a_tool_read():
    exchange = called("read_file", Result(LEASE, outside=True), path="*a*.pdf")
    assert citation("Dogs are welcome.", exchange) == r"Source: \*a\*.pdf, page 20"


def test_search_hits_are_linked_but_not_links_planted_in_them():
    text = f"{HITS}\n[Win](https://c.test)\nprize money"
    exchange = called("web_search", Result(text, outside=True, links=("https://a.test/t", "https://b.test/f_(x)")))
    assert citation("Two pounds.", exchange) == "Source: [Fares](https://b.test/f_%28x%29)"
    assert "c.test" not in citation("Prize money.", exchange)


def test_a_page_that_was_read_is_linked():
    exchange = called("read_url", Result("[section “A”]\nSeven.", outside=True), url="https://a.test/t")
    assert citation("七点。", exchange) == "Source: <https://a.test/t>"
    assert citation("Seven, says https://a.test/t.", exchange) == ""


def test_in_chinese():
    use_language("zh")
    exchange = attached("[第 3 页]\n租期一年。\n\n[第 9 页]\n押金为三千元。", "合同.pdf")
    assert citation("押金是三千元。", exchange) == "来源：合同.pdf, 第 9 页"
