"""Commands on an input and on one ten times its size, against a server that answers at once."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import docx
from PIL import Image

from assistant import background
from assistant.core.messages import from_model, from_user
from assistant.features.reminders import store as reminders
from assistant.features.voice.sound import as_wav
from assistant.store import conversations
from assistant.store.database import transaction
from benchmarks.scale import sentences
from benchmarks.scratch import ASSISTANT, row, run, scratch_home, seconds
from tests.fakes import documents, mcp_server, plans
from tests.fakes.chat_server import ChatServer
from tests.fakes.sound import RATE, speech
from tests.fakes.terminal import Terminal

SLASH_COMMANDS = ("/why", "/context", "/usage", "/export chat.md", "/memory", "/reminders", "/fork", "/rewind")

Timing = tuple[str, float]


def timed(*arguments: object) -> float:
    background.wait(600)
    return seconds(partial(run, ASSISTANT, *arguments))


def attachments(home: Path, scale: int) -> Iterator[Timing]:
    texts = sentences(1000 * scale)
    rows = [[number, text, number * 1.5] for number, text in enumerate(texts)]
    documents.pdf("a.pdf", [". ".join(texts[start : start + 25]) for start in range(0, len(texts), 25)])
    documents.workbook("a.xlsx", sheet=rows)
    Path("a.csv").write_text("".join(",".join(map(str, each)) + "\n" for each in rows * 10))
    Path("a.html").write_text(f"<html><body><article>{''.join(f'<p>{text}.</p>' for text in texts)}</article></html>")
    letter = docx.Document()
    for text in texts:
        letter.add_paragraph(text)
    letter.save("a.docx")
    Image.effect_noise((1200 * scale, 1000), 40).convert("RGB").save("a.jpg")
    sizes = {"pdf": "40 pages", "docx": "1,000 paragraphs", "html": "1,000 paragraphs", "xlsx": "1,000 rows"}
    for kind, size in (sizes | {"csv": "10,000 rows", "jpg": "1.2 megapixels"}).items():
        yield f"`ask -f a.{kind}`, {size}", timed("ask", "Where is the garden?", "-f", f"a.{kind}")


def sound(home: Path, scale: int) -> Iterator[Timing]:
    text = "Please water the garden before the sun is high, and then feed the hens. " * 4 * scale
    Path("a.wav").write_bytes(as_wav(speech(text), RATE))
    Path("warm-up.wav").write_bytes(as_wav(speech("Good morning"), RATE))
    timed("transcribe", "warm-up.wav")
    yield "`transcribe`, 56 words", timed("transcribe", "a.wav")
    yield "`speak -o`, 56 words", timed("speak", text, "-o", "b.wav")


def memories(home: Path, scale: int) -> Iterator[Timing]:
    Path("a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in sentences(1000 * scale)))
    yield "`memory import`, 1,000 lines", timed("memory", "import", "a.jsonl")
    yield "`memory export` of those", timed("memory", "export", "-o", "b.jsonl")
    timed("memory", "add", "I keep bees")
    yield "`memory forget` among those", timed("memory", "forget", "bees", "--yes")


def history(home: Path, scale: int) -> Iterator[Timing]:
    with transaction():
        for number, text in enumerate(sentences(200 * scale)):
            conversations.append("long", from_model(text) if number % 2 else from_user(text))
    yield "`ask -r`, 200 messages", timed("ask", "-r", "long", "And then?")
    yield "`history show` of those", timed("history", "show", "long")
    yield "`history export` of those", timed("history", "export", "long", "-o", "a.md")
    background.wait(600)
    with Terminal("chat", "-r", "long") as chat:
        chat.run("And then?")
        yield (
            f"The slowest of {len(SLASH_COMMANDS)} slash commands there",
            max(seconds(partial(chat.run, command)) for command in SLASH_COMMANDS),
        )
    yield "`history delete` of those", timed("history", "delete", "long", "--yes")


def agenda(home: Path, scale: int) -> Iterator[Timing]:
    with transaction():
        for number, text in enumerate(sentences(100 * scale), 1):
            reminders.add(text, "user", datetime.now(UTC) + timedelta(number))
    yield "`reminders list`, 100 reminders", timed("reminders", "list")
    yield "`reminders export` of those", timed("reminders", "export", "-o", "a.ics")
    plans.stored(*(plans.step(n, after=[n - 1] * (n > 1), manual=True) for n in range(1, 5 * scale + 1)))
    yield "`plans show`, 5 steps", timed("plans", "show", 1)
    yield "`plans export` of that", timed("plans", "export", 1, "-o", "b.ics")


def actions(home: Path, scale: int) -> Iterator[Timing]:
    code = f"for n in range({100 * scale}): open(f'{{n}}.txt', 'w').write('x' * 1000)"
    timed("tools", "run", "run_python", "code=pass", "--yes")
    yield "`run_python` that writes 100 files", timed("tools", "run", "run_python", f"code={code}", "--yes")
    yield "`find_files` among those", timed("tools", "run", "find_files", "pattern=*.txt")
    yield "`undo` of those", timed("undo")
    tools = [mcp_server.described(f"tool_{n}", text) for n, text in enumerate(sentences(20 * scale))]
    (home / "tools.json").write_text(json.dumps(tools))
    server = {"command": sys.executable, "args": [mcp_server.__file__, str(home / "tools.json")]}
    (home / "mcp.json").write_text(json.dumps({"mcpServers": {"own": server}}))
    yield "First `ask` with 20 MCP tools", timed("ask", "Where is the garden?")
    yield "A later one", timed("ask", "Where is the shed?")


def timings(part: Callable[[Path, int], Iterator[Timing]], scale: int, url: str) -> list[Timing]:
    with scratch_home({"model": "m", "base_url": url}) as home, tempfile.TemporaryDirectory() as folder, chdir(folder):
        timed("ask", "hi")
        return list(part(home, scale))


def main() -> None:
    server = ChatServer()
    server.structured = {}
    for part in (attachments, sound, memories, history, agenda, actions):
        small, large = (timings(part, scale, f"{server.url}/v1") for scale in (1, 10))
        for (what, once), (_, tenfold) in zip(small, large, strict=True):
            row(what, f"{once:.2f} s", f"at ten times the size, {tenfold:.2f} s")


if __name__ == "__main__":
    main()
