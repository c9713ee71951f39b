"""Who may do what: the user's consent, and what outside text takes away from it."""

import threading
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Literal, Protocol

from msgspec import Struct, structs

from assistant.core.messages import Message
from assistant.errors import Refused
from assistant.phrases import say


class Action(Struct, frozen=True):
    """Something a tool wants to do, as the user is shown it."""

    tool: str
    summary: str
    detail: str = ""
    """The exact code, diff or arguments."""
    syntax: str = "text"
    warnings: tuple[str, ...] = ()
    editable: bool = False
    keyboard_only: bool = False
    """Only a fresh answer will do: not `--yes`, an allow-list or an earlier approval."""
    scope: str = ""
    """Narrows what "for this conversation" covers, within the tool."""


class Verdict(Struct, frozen=True):
    choice: Literal["once", "conversation", "edited", "declined"]
    text: str = ""
    """The edited detail, or the reason for declining."""


class User(Protocol):
    """The person at the keyboard. Ctrl-C at any question raises KeyboardInterrupt."""

    @property
    def present(self) -> bool: ...

    def approve(self, action: Action) -> Verdict: ...

    def ask(self, question: str, choices: Sequence[str] = ()) -> str:
        """What they typed, or one of `choices` if there are any. Empty if they gave nothing or are not present."""

    def edit(self, text: str, suffix: str) -> str:
        """The text after a visit to their editor."""


class Nobody:
    """The `User` when there is no terminal."""

    present = False

    def approve(self, action: Action) -> Verdict:
        return Verdict("declined")

    def ask(self, question: str, choices: Sequence[str] = ()) -> str:
        return ""

    def edit(self, text: str, suffix: str) -> str:
        return text


class Sources:
    """Where the text in a conversation came from."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        self.messages: list[Message] = []
        """The conversation so far."""
        self.typed: list[str] = []
        """The user's own words, oldest first."""
        self.links: set[str] = set()
        """Addresses that a search supplied."""
        self.attached: set[str] = set()
        """Paths and URLs that the user attached."""
        self.tainted = False
        """Outside text is in the conversation, and may be steering the model."""
        for message in messages:
            self.add(message)

    def add(self, message: Message) -> None:
        self.messages.append(message)
        self.tainted |= message.untrusted
        self.attached.update(each.source for each in message.attachments if each.source)
        if message.origin == "user":
            self.typed.append(message.text)
        if message.result:
            self.links.update(message.result.links)


class Gate:
    """Decides whether an action may go ahead. One lasts as long as its conversation."""

    def __init__(self, user: User, *, yes: bool = False, allowed_tools: Sequence[str] = ()) -> None:
        self._user = user
        self.yes = yes
        self._allowed_tools = allowed_tools
        self._granted: set[tuple[str, str]] = set()
        self._one_question_at_a_time = threading.Lock()

    def approve(self, action: Action) -> Action:
        """The action as approved, which may have been edited. Raises `Refused` otherwise."""
        with self._one_question_at_a_time:
            if self.covers(action):
                return action
            if not self._user.present:
                key = "turn.needs_keyboard" if action.keyboard_only else "turn.needs_approval"
                raise Refused(" ".join((say(key, action=action.summary), *action.warnings)))
            verdict = self._user.approve(action)
        match verdict.choice:
            case "declined":
                raise Refused(
                    say("turn.declined_because", reason=verdict.text) if verdict.text else say("turn.declined")
                )
            case "edited":
                return structs.replace(action, detail=verdict.text)
            case "conversation" if not action.keyboard_only:
                self._granted.add((action.tool, action.scope))
        return action

    def covers(self, action: Action) -> bool:
        """Whether a standing approval lets it go ahead without a question."""
        if action.keyboard_only:
            return False
        listed = any(fnmatchcase(action.tool, pattern) for pattern in self._allowed_tools)
        return self.yes or listed or (action.tool, action.scope) in self._granted
