"""/good, /bad, /feedback and /lessons."""

import re

from assistant.errors import Misuse
from assistant.features.lessons import experiences
from assistant.features.lessons import store as lessons
from assistant.features.lessons.cli import forget_matching, print_lessons, take_feedback
from assistant.features.lessons.experiences import Experience
from assistant.features.lessons.report import as_markdown, build_report
from assistant.phrases import say
from assistant.terminal.commands import Chat, Command
from assistant.terminal.keyboard import is_yes
from assistant.terminal.output import print_markdown

_MOST_LISTED = 50


def good(chat: Chat, comment: str) -> None:
    take_feedback(chat.coordinator, _last_answer(chat), comment, 5)


def bad(chat: Chat, why: str) -> None:
    about, user = _last_answer(chat), chat.coordinator.user
    heard = take_feedback(chat.coordinator, about, why or user.ask(say("lessons.ask_why")), 1)
    if is_yes(user.ask(say("lessons.ask_retry"))):
        # A lesson applies by itself. A comment that made none rides with the request, this once.
        chat.retry("" if heard.lessons else heard.feedback.text)


def feedback(chat: Chat, text: str) -> None:
    user, about = chat.coordinator.user, experiences.latest(chat.coordinator.conversation)
    if not text:
        about = _last_answer(chat)
        text = f"{user.ask(say('lessons.ask_rating'))} {user.ask(say('lessons.ask_comment'))}"
    rated = re.match(r"([1-5])(?:/5)?(?:[\s,:，]+|$)", text)
    take_feedback(chat.coordinator, about, text[rated.end() :] if rated else text, int(rated[1]) if rated else None)


def show_lessons(chat: Chat, arguments: str) -> None:
    match arguments.split(maxsplit=1):
        case [] | ["list"]:
            print_lessons(lessons.recent(_MOST_LISTED, active_only=True))
        case ["report"]:
            print_markdown(as_markdown(build_report()))
        case ["forget", wanted]:
            forget_matching(wanted, yes=False)
        case _:
            raise Misuse(say("lessons.lessons_usage"))


def _last_answer(chat: Chat) -> Experience:
    if not chat.coordinator.stores:
        raise Misuse(say("turn.private"))
    if not (about := experiences.latest(chat.coordinator.conversation)):
        raise Misuse(say("lessons.nothing_to_rate"))
    return about


COMMANDS = [
    Command("good", "[why]", "lessons.help_good", good),
    Command("bad", "[why]", "lessons.help_bad", bad),
    Command("feedback", "[1-5] [comment]", "lessons.help_feedback", feedback),
    Command("lessons", "[report | forget ID]", "lessons.help_lessons", show_lessons),
]
