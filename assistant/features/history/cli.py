"""`assistant history`."""

from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.options import Json, Limit, Yes
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.store import conversations
from assistant.terminal import transcript
from assistant.terminal.output import confirm, print_json, print_markdown, print_notice, print_table, print_text
from assistant.text.words import words

_EXCERPT_LENGTH = 100
_TIME = "%Y-%m-%d %H:%M"

Id = Annotated[str, typer.Argument(metavar="[ID]", help="An id or its start; the latest if left out.")]

app = typer.Typer()
history = typer.Typer(no_args_is_help=True, help="Search, export and delete conversations.")
app.add_typer(history, name="history")


@history.command("list")
def list_conversations(limit: Limit = 20, json: Json = False) -> None:
    """List conversations, newest first.

    Example: assistant history list -n 5
    """
    found = conversations.recent(limit)
    if json:
        return print_json(found)
    rows = [(each.id, f"{each.updated:{_TIME}}", each.title) for each in found]
    return print_table((say("history.id"), say("history.when"), say("history.title")), rows, empty=say("history.none"))


@history.command()
def show(conversation: Id = "", json: Json = False) -> None:
    """Show a conversation.

    Example: assistant history show 3fa9
    """
    found = _find(conversation)
    messages = conversations.messages(found)
    if json:
        return print_json(transcript.as_json(found, messages))
    return print_markdown(transcript.as_markdown(messages))


@history.command()
def search(query: Annotated[list[str], typer.Argument(metavar="WORDS")], limit: Limit = 20, json: Json = False) -> None:
    """Find the messages that hold every word, in English or Chinese.

    Example: assistant history search train tickets
    """
    text = " ".join(query)
    hits = conversations.search(text, limit)
    if json:
        return print_json(hits)
    rows = [(hit.conversation, f"{hit.time:{_TIME}}", _excerpt(hit.text, text)) for hit in hits]
    headings = (say("history.id"), say("history.when"), say("history.message"))
    return print_table(headings, rows, empty=say("history.no_match"))


@history.command()
def export(
    conversation: Id = "",
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="A new file to write.")] = None,
    json: Json = False,
) -> None:
    """Write a conversation as Markdown or JSON.

    Example: assistant history export 3fa9 -o trip.md
    """
    found = _find(conversation)
    messages = conversations.messages(found)
    if output:
        transcript.save(output, found, messages, json=json)
        print_notice(say("history.saved", path=output))
    elif json:
        print_json(transcript.as_json(found, messages))
    else:
        print_text(transcript.as_markdown(messages))


@history.command()
def delete(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="An id or its start.")], yes: Yes = False
) -> None:
    """Delete conversations for good, with what was learnt from them.

    Example: assistant history delete 3fa9 --yes
    """
    from assistant.features.memory.forgetting import Erasure, forget_conversation

    for conversation in dict.fromkeys(map(conversations.find, ids)):
        erasure = Erasure()
        erasure.add_conversation(conversation.id)
        if learnt := str(erasure):
            print_notice(learnt)
        if confirm(say("history.confirm_delete", title=conversation.title), yes):
            forget_conversation(conversation.id)  # Background work may have learnt more while the question stood.
            print_notice(say("history.deleted", id=conversation.id))
        else:
            print_notice(say("history.kept", id=conversation.id))


def _find(prefix: str) -> str:
    if prefix:
        return conversations.find(prefix).id
    if latest := conversations.recent(1):
        return latest[0].id
    raise Misuse(say("history.none"))


def _excerpt(text: str, query: str) -> str:
    """The part of the text around the first word that was searched for."""
    lowered = text.lower()
    found = next((at for word in words(query) if (at := lowered.find(word)) >= 0), 0)
    start = max(min(found - _EXCERPT_LENGTH // 4, len(text) - _EXCERPT_LENGTH), 0)
    end = start + _EXCERPT_LENGTH
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
