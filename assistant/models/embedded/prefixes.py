"""Deciding which prompts the engine should remember.

On a CPU, mistral.rs keeps the attention state of every request that runs to its end, 100 MB or more each, and never
evicts one. So most requests are dropped just before their end, a few are kept, and only a reload makes room again.
"""

_BLOCK_TOKENS = 512  # The state is allocated in blocks of this many tokens.
_MOST_BLOCKS = 9
_WORTH_KEEPING = 48
_RELOAD_COSTS_TOKENS = 2000  # With the routing prefix, which must then be read again.


class Prefixes:
    def __init__(self) -> None:
        self._kept: list[list[int]] = []
        self._missed = 0

    @property
    def full(self) -> bool:
        """A prefix has been turned away."""
        return self._missed > 0

    @property
    def reload_pays(self) -> bool:
        """Reading prefixes again has by now cost as much as a reload would."""
        return self._missed > _RELOAD_COSTS_TOKENS

    def should_keep(self, reusable: list[int], total_tokens: int) -> bool:
        """Whether to keep a request of that length, whose start `reusable` is likely to come again."""
        unread = len(reusable) - max((_shared(reusable, each) for each in self._kept), default=0)
        if unread < _WORTH_KEEPING:
            return False
        if sum(_blocks(len(each)) for each in self._kept) + _blocks(total_tokens) <= _MOST_BLOCKS:
            return True
        self._missed += unread if self._kept else 0
        return False

    def add(self, tokens: list[int]) -> None:
        self._kept.append(tokens)


def _shared(ours: list[int], theirs: list[int]) -> int:
    differing = (position for position, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b)
    return next(differing, min(len(ours), len(theirs)))


def _blocks(tokens: int) -> int:
    return -(-tokens // _BLOCK_TOKENS)
