"""What it costs to draw a streamed answer, against rendering all of it again for each frame.

Run: python -m benchmarks.rendering [--limit KILOBYTES]
"""

import argparse
import io
import random
import statistics
import time
from collections.abc import Callable

from rich.console import Console
from rich.markdown import Markdown

from assistant.core.events import Text
from assistant.terminal.view import View
from benchmarks.scratch import row

_CHUNK = 8
_CHUNKS_A_FRAME = 8  # At 20 frames a second, about 320 tokens a second.
_BASELINE_BYTES = 20_000
_WORDS = ("the", "harbour", "lights", "were", "dim", "as", "old", "ferries", "crossed", "海港", "渡船", "slowly")


def _sentence(dice: random.Random) -> str:
    words = dice.choices(_WORDS, k=dice.randint(6, 16))
    words[2] = dice.choice(("{}", "{}", "**{}**", "`{}`")).format(words[2])
    return f"{' '.join(words).capitalize()}. "


def _function(dice: random.Random) -> str:
    name, word = dice.choices(_WORDS, k=2)
    return f'def {name}(x):\n    """Count {word}."""\n    return [x * {dice.randint(1, 999)} for _ in "{word}"]\n\n'


def _table_row(dice: random.Random) -> str:
    name, *note = dice.choices(_WORDS, k=4)
    return f"| {dice.randint(1, 9999)} | {name} | {' '.join(note)} | {dice.random():.2f} |\n"


_SHAPES: dict[str, tuple[str, Callable[[random.Random], str]]] = {
    "prose": ("", lambda dice: "".join(_sentence(dice) for _ in range(5)) + "\n\n"),
    "one paragraph": ("", _sentence),
    "one list": ("", lambda dice: f"- {_sentence(dice)}\n"),
    "one code block": ("```python\n", _function),
    "one table": ("| No | Name | Note | Share |\n|--:|---|---|--:|\n", _table_row),
}


def _answer(shape: str, size: int) -> str:
    text, more = _SHAPES[shape]
    dice = random.Random(size)
    while len(text) < size:
        text += more(dice)
    return text


def _console() -> Console:
    return Console(file=io.StringIO(), force_terminal=True, color_system="standard", width=80, height=40)


def _frames(text: str) -> list[float]:
    """The processor's milliseconds for each frame: taking in its chunks, then drawing what is live."""
    view, times = View(_console()), []
    chunks = [Text(text[start : start + _CHUNK]) for start in range(0, len(text), _CHUNK)]
    for first in range(0, len(chunks), _CHUNKS_A_FRAME):
        started = time.process_time()
        for chunk in chunks[first : first + _CHUNKS_A_FRAME]:
            view.show(chunk)
        view.live(0)
        times.append((time.process_time() - started) * 1000)
    return times


def _whole_frame(text: str) -> float:
    started = time.process_time()
    _console().print(Markdown(text))
    return (time.process_time() - started) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, default=100, help="the answer's size in KB")
    kilobytes = parser.parse_known_args()[0].limit
    for shape in _SHAPES:
        _frames(_answer(shape, 1000))  # Imports and lexers load once.
        small, large = (_frames(_answer(shape, kilobytes * scale)) for scale in (100, 1000))
        baseline = statistics.median(_whole_frame(_answer(shape, _BASELINE_BYTES)) for _ in range(3))
        row(
            f"Streaming {kilobytes} KB as {shape}",
            f"{statistics.median(large):.1f} ms a frame"
            f" (99th percentile {statistics.quantiles(large, n=100)[-1]:.1f}, worst {max(large):.1f},"
            f" {len(large):,} frames); {sum(large) / sum(small):.1f} times the cost of a tenth of it",
            f"Rich, whole text each frame: {baseline:.0f} ms at {_BASELINE_BYTES // 1000} KB",
        )


if __name__ == "__main__":
    main()
