"""The baseline for tool calling: the format that SmolLM2 was trained on, as its model card gives it, on llama.cpp."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from string import Template
from typing import Any

import openai

from assistant.core.events import ignore
from assistant.core.messages import ToolCall
from assistant.core.model import ToolSpec
from assistant.models.hub import download

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


class CardPrompt:
    def __init__(self, url: str) -> None:
        self._client = openai.OpenAI(base_url=url, api_key="none")
        card = (download(MODEL, ["README.md"], ignore) / "README.md").read_text(encoding="utf-8")
        self._system = Template(card.split('Template("""')[1].split('""")')[0].replace("{{ tools }}", "$tools"))
        self._messages: list[Any] = []

    def choose(self, text: str, specs: Sequence[ToolSpec]) -> list[ToolCall]:
        functions = [
            {"name": each.name, "description": each.description, "parameters": each.parameters} for each in specs
        ]
        tools = json.dumps([{"type": "function", "function": each} for each in functions])
        self._messages = [{"role": "system", "content": self._system.substitute(tools=tools)}]
        with suppress(ValueError, TypeError, KeyError, IndexError):
            written = re.findall(r"<tool_call>(.*?)</tool_call>", self._say(text), re.DOTALL)[0]
            return [ToolCall(each["name"], dict(each["arguments"])) for each in json.loads(written)]
        return []

    def phrase(self, result: str) -> str:
        """The second call, which turns a tool's result into the answer."""
        return self._say(f"The tool gave: {result}\nAnswer my question in one sentence, without calling a tool.")

    def _say(self, text: str) -> str:
        self._messages.append({"role": "user", "content": text})
        reply = self._client.chat.completions.create(model="m", messages=self._messages, temperature=0, max_tokens=300)
        self._messages.append({"role": "assistant", "content": reply.choices[0].message.content or ""})
        return str(self._messages[-1]["content"])
