import pytest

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
    assert citation("Dogs are welcome.", exchange) == "Source: *a*.pdf, page 20"


def test_search_hits_are_linked_but_not_links_planted_in_them():
    text = f"{HITS}\n[Win](https://c.test)\nprize money"
    exchange = called("web_search", Result(text, outside=True, links=("https://a.test/t", "https://b.test/f_(x)")))
    assert citation("Two pounds.", exchange) == "Source: Fares (https://b.test/f_(x))"
    assert "c.test" not in citation("Prize money.", exchange)


def test_a_page_that_was_read_is_linked():
    exchange = called("read_url", Result("[section “A”]\nSeven.", outside=True), url="https://a.test/t")
    assert citation("At seven.", exchange) == "Source: https://a.test/t"
    assert citation("Seven, says https://a.test/t.", exchange) == ""


def test_in_chinese():
    use_language("zh")
    exchange = attached("[第 3 页]\n租期一年。\n\n[第 9 页]\n押金为三千元。", "合同.pdf")
    assert citation("押金是三千元。", exchange) == "来源：合同.pdf, 第 9 页"


@pytest.mark.parametrize(
    "answer",
    [
        "I could not find anything relevant.",
        "The results say nothing about the ferry. You could try to find it elsewhere.",
        "Sorry, there is no information on that.",
        "没有找到相关信息。",
    ],
)
def test_an_answer_that_takes_nothing_from_the_results_gets_no_source(answer):
    text = f"{HITS} You will find the ferry by the pier. It could be late."
    exchange = called("web_search", Result(text, outside=True, links=("https://a.test/t", "https://b.test/f_(x)")))
    exchange[0].text = "Is there a cafe on the ferry?"
    assert citation(answer, exchange) == ""


@pytest.mark.parametrize(
    ("answer", "figures"),
    [("The deposit is 905 euros.", "905"), ("押金是 9,500 欧元，见 page 14。", "9,500"), ("950 and 9.50", "9.50")],
)
def test_a_figure_that_is_in_no_passage_is_named_instead_of_a_source(answer, figures):
    assert citation(answer, attached(LEASE)) == f"Not in what was read for this answer, so check it: {figures}"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Total 1.840,50 EUR", "It is €1,840.50."),
        ("total\n7580.666", "About $7,580.67, or 7,581."),
        ("rent,950,120", "Rent is 950 and power 120."),
        ("It has forty-two rooms and cost 1,500,000.", "42 rooms, for 1.5 million."),
        ("押金为三千元，到 03.11.2027 为止。", "3,000 yuan, until 2027."),
        ("Nothing much.", "There are 3 points:\n13. one\n```\nport = 8080\n```"),
    ],
)
def test_a_figure_may_be_written_another_way(text, answer):
    assert "check" not in citation(answer, attached(text))


def test_a_figure_may_come_from_a_tool():
    exchange = attached(LEASE) + called("calculate", Result("950 * 2 = 1900"))[1:]
    assert citation("Twice the 950 deposit is 1,900.", exchange) == "Source: lease.pdf, page 14"


def test_passages_from_many_files_are_cited_by_file():
    found = Result("[a.md › line 3]\nBuy milk.\n\n[car/b.md › lines 7–8]\nThe repair number is 88213.", outside=True)
    assert citation("It is 88213.", called("search_files", found, query="repair")) == "Source: car/b.md, lines 7–8"
