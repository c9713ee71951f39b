"""What the user means by "forget this"."""

import re

from assistant.errors import BadArguments
from assistant.features.memory import passages
from assistant.features.memory import store as memories
from assistant.features.memory.forgetting import Erasure
from assistant.features.memory.store import Memory
from assistant.features.memory.topics import topics_asked
from assistant.phrases import say
from assistant.store import conversations
from assistant.text.terms import keywords, sentences, share_found, terms, without_frame

_ASKING_WORDS = {"forget", "fact", "facts", "everything", "anything", "said", "told", "memory", "忘记", "忘掉"}


def matching(wanted: str, *, asked_in: int = 0) -> Erasure:
    """What forgetting an id, or the memories with these words, would take. Failing those, messages with the words."""
    found = Erasure()
    words = [word for word in keywords(wanted) if word not in _ASKING_WORDS]
    for memory in memories.named(wanted.strip()) or _memories_about(wanted, words):
        found.add_memory(memory, asked_in=asked_in)
    if not found and (numbered := re.fullmatch(r"m(\d{1,18})", wanted.strip())):
        message = conversations.message(int(numbered[1]))
        found.add_sentences(int(numbered[1]), [message.text] if message else [])
    if not found:
        for passage in passages.with_all(words):
            said = [each for each in sentences(passage.text) if share_found(terms(" ".join(words)), each) == 1]
            if passage.key != asked_in:
                found.add_sentences(passage.key, said)
        if found and asked_in:
            found.add_sentences(asked_in, [" ".join(words)])
    if not found:
        raise BadArguments(say("memory.no_match"))
    return found


def _memories_about(wanted: str, words: list[str]) -> list[Memory]:
    """Words such as "where I live" name a topic; "that I live in Oslo" names a fact, however that was worded."""
    news = keywords(without_frame(" ".join(words)))
    if not news and (topics := topics_asked(wanted)):
        return [each for topic in topics for each in memories.ever_on_topic(topic)]
    for sought in (words, news):
        if found := memories.among(each.record for each in passages.with_all(sought)):
            return [each for each in found if keywords(each.text) == words] or found
    return []
