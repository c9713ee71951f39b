"""The message catalogue: every sentence that code writes for the user, in English and Chinese.

`say("weather.no_place", name="Oz")` reads `no_place.en` or `no_place.zh` from the weather feature's `phrases.toml`.
The frame's own areas are files in this folder.
"""

import os
import re
import threading
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

from assistant.feature_table import FEATURES, folder_of

Language = Literal["en", "zh"]

# Wide ranges are slow to compile, so these wait for a text that is not ASCII.
_HAN = "[\u3400-\u9fff]"
_KANA_OR_HANGUL = "[\u3040-\u30ff\uac00-\ud7af]"

_locale = os.environ.get("LC_ALL") or os.environ.get("LANG", "")
_process_language: Language = "zh" if _locale.startswith("zh") else "en"
_thread = threading.local()


def say(key: str, /, **values: object) -> str:
    """The sentence named `AREA.NAME` in the current language, with its `{placeholders}` filled."""
    area, name = key.split(".")
    return _area(area)[name][language()].format(**values)


def language() -> Language:
    return getattr(_thread, "language", _process_language)


def use_language(chosen: Language, *, this_thread_only: bool = False) -> None:
    """The host serves many clients at once, so there each thread has its own language."""
    global _process_language
    if this_thread_only:
        _thread.language = chosen
    else:
        _process_language = chosen


def follow_language(text: str, setting: Language | Literal["auto"]) -> None:
    """Speak the language of the text, unless the setting fixes one."""
    if spoken := language_of(text) if setting == "auto" else setting:
        use_language(spoken)


def language_of(text: str) -> Language | None:
    """None when the text has no words to judge by."""
    sample = text[:2000]
    han = 0 if sample.isascii() else len(re.findall(_HAN, sample))
    latin = len(re.findall("[A-Za-z]+", sample))
    if han and han >= latin and not re.search(_KANA_OR_HANGUL, sample):
        return "zh"
    return "en" if latin else None


@cache
def _area(name: str) -> dict[str, dict[Language, str]]:
    file = folder_of(name) / "phrases.toml" if name in FEATURES else Path(__file__).with_name(f"{name}.toml")
    return tomllib.loads(file.read_text(encoding="utf-8"))
