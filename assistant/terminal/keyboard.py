"""The user at a terminal. Questions go to standard error, so that they work while the answer is piped."""

import re
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

from msgspec import structs

from assistant.core.approval import Action, Verdict
from assistant.errors import Failure
from assistant.phrases import say
from assistant.terminal.device import edit

_YES = ("y", "yes", "是", "好", "可以")
_ALWAYS = ("a", "always", "总是")
_EDIT = ("e", "edit", "编辑")
_NO = re.compile(r"(?:(?:no?(?![a-z'])|(?:否|不[行要用]?)(?!\w))[\s,.:，。：]*(.*))?", re.IGNORECASE | re.DOTALL)
_SUFFIXES = {"python": ".py", "bash": ".sh", "sh": ".sh", "json": ".json", "diff": ".diff", "markdown": ".md"}


class Keyboard:
    present = True

    def __init__(self, paused: Callable[[], AbstractContextManager[None]] = nullcontext) -> None:
        self._paused = paused
        self._one_at_a_time = threading.Lock()
        self._abandoned: set[threading.Thread] = set()

    def approve(self, action: Action) -> Verdict:
        with self._attention():
            from assistant.terminal import questions

            shown = action
            questions.show_action(shown)
            while True:
                edited = shown.detail != action.detail
                lasting = not (action.keyboard_only or edited)
                answer = questions.read_approval(lasting=lasting, editable=action.editable)
                if is_yes(answer):
                    return Verdict("edited", shown.detail) if edited else Verdict("once")
                if lasting and answer.lower() in _ALWAYS:
                    return Verdict("conversation")
                if refusal := _NO.fullmatch(answer):
                    return Verdict("declined", refusal[1] or "")
                if action.editable and answer.lower() in _EDIT:
                    try:
                        shown = _edited(shown)
                    except Failure as failure:
                        questions.show_problem(str(failure))
                    questions.show_action(shown)

    def ask(self, question: str, choices: Sequence[str] = ()) -> str:
        with self._attention():
            from assistant.terminal import questions

            questions.show_question(question, choices)
            while (answer := questions.read_answer()) and choices:
                if chosen := _choice(answer, choices):
                    return chosen
                questions.show_problem(say("terminal.choose", last=len(choices)))
            return answer

    def edit(self, text: str, suffix: str) -> str:
        with self._attention():
            return edit(text, suffix)

    @contextmanager
    def _attention(self) -> Iterator[None]:
        """One question at a time, on a still screen. Ctrl-C at it also stops the workers that wait to ask theirs."""
        with self._one_at_a_time, self._paused():
            if threading.current_thread() in self._abandoned:
                raise KeyboardInterrupt
            try:
                yield
            except KeyboardInterrupt:
                self._abandoned = set(threading.enumerate()) - {threading.main_thread()}
                _interrupt_main_thread()
                raise


def is_yes(answer: str) -> bool:
    return answer.lower() in _YES


def _choice(answer: str, choices: Sequence[str]) -> str:
    """The choice with that name, that number, or alone in starting so."""
    named = [choice for choice in choices if choice.casefold() == answer.casefold()]
    numbered = [choice for number, choice in enumerate(choices, 1) if str(number) == answer]
    started = [choice for choice in choices if choice.casefold().startswith(answer.casefold())]
    return next((found[0] for found in (named, numbered, started) if len(found) == 1), "")


def _edited(action: Action) -> Action:
    detail = edit(action.detail, _SUFFIXES.get(action.syntax, ".txt"))
    return action if detail.rstrip("\n") == action.detail.rstrip("\n") else structs.replace(action, detail=detail)


def _interrupt_main_thread() -> None:
    """At a question Ctrl-C is read as a key, so no signal has told the thread that runs the turn."""
    main = threading.main_thread()
    if threading.current_thread() is not main and main.ident and hasattr(signal, "pthread_kill"):
        signal.pthread_kill(main.ident, signal.SIGINT)
