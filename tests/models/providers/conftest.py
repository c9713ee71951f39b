import pytest

from assistant.models.providers import discovery, model


@pytest.fixture(autouse=True)
def nothing_learnt():
    """A port, and so an address, may come round again."""
    yield
    model._learnt.clear()
    discovery._described.cache_clear()
