from assistant.features.lessons import experiences
from tests.fakes.readings import LASTING, rule
from tests.fakes.terminal import Terminal


def test_bad_learns_a_lesson_and_answers_again_with_it(chat_server):
    chat_server.replies = ["A long story.", "Ice."]
    chat_server.structured, chat_server.reading = LASTING, rule("too long", "length")
    with Terminal("chat", columns=120) as terminal:
        assert "no answer to rate" in terminal.run("/good")
        terminal.run("What is a comet?")
        terminal.enter("/bad too long")
        terminal.wait_for("Answer again")
        assert 'Learnt: On the length of answers: "too long"' in terminal.text
        terminal.press("y\r")
        terminal.wait_for("Ice.")
        assert 'On the length of answers: "too long" (lesson 1, from your feedback)' in terminal.run("/why")
        terminal.run("/feedback 4 nice")
        assert "too long" in terminal.run("/lessons")
        assert "▁▆" in terminal.run("/lessons report")
    *_, asked = [each for each in chat_server.bodies if "response_format" not in each][-1]["messages"]
    assert asked["content"].endswith('On the length of answers: "too long"]\n\nWhat is a comet?')
    assert [(each.text, each.rating) for each in experiences.recent_feedback(5)] == [("nice", 4), ("too long", 1)]
