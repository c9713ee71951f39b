from assistant.features.decisions import store as decisions
from assistant.features.lessons import feedback_store as feedback
from tests.fakes.terminal import Terminal


def test_bad_learns_a_lesson_and_answers_again_with_it(chat_server):
    chat_server.replies = ["A long story.", "Ice."]
    with Terminal("chat", columns=120) as terminal:
        assert "no answer to rate" in terminal.run("/good")
        terminal.run("What is a comet?")
        terminal.enter("/bad too long")
        terminal.wait_for("Answer again")
        assert "Learnt: Keep answers short." in terminal.text
        terminal.press("y\r")
        terminal.wait_for("Ice.")
        assert "Keep answers short. (lesson 1, from your feedback)" in terminal.run("/why")
        terminal.run("/feedback 4 nice")
        assert "too long" in terminal.run("/lessons")
        assert "▁▆" in terminal.run("/lessons report")
    *_, asked = chat_server.bodies[-1]["messages"]
    assert asked["content"].endswith("Keep answers short.]\n\nWhat is a comet?")
    assert [(each.text, each.rating) for each in feedback.recent(5)] == [("nice", 4), ("too long", 1)]


def test_decide_and_delegate_join_the_conversation(chat_server):
    sheet = {"reason_1": "Slow.", "score_1": 2, "reason_2": "Smooth.", "score_2": 8, "reason_3": "So so.", "score_3": 5}
    parts = {"parts": [{"who": "writer", "task": "x"}], "together": False}
    chat_server.structured = {"criteria": ["comfort", "views"]} | sheet | parts
    with Terminal("chat", columns=120) as terminal:
        assert "Choose car" in terminal.run("/decide How to get to Lyon? train, car or bus")
        assert "From the writer" in terminal.run("/delegate write a toast")
        terminal.run("Why?")
    assert [each.option for each in decisions.recent(1)[0].ranking] == ["car", "train", "bus"]
    assert "Choose car" in chat_server.bodies[-1]["messages"][2]["content"]


def test_options_are_taken_out_of_a_question(chat_server):
    chat_server.structured = {"criteria": ["price"]}
    with Terminal("chat", columns=120) as terminal:
        assert "Choose walk (€0) " in terminal.run("/decide Should I drive (€12) or walk (€0) to work?")
    assert [each.option for each in decisions.recent(1)[0].ranking] == ["walk (€0)", "drive (€12)"]
