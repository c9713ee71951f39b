import numpy as np
import pytest

from assistant.config.file import save_settings
from assistant.core.events import ignore
from assistant.errors import Failure
from assistant.models.embedder import embed, embedder_ready, prepare_embedder


def test_a_fresh_conversion_gives_each_text_its_own_vector_whatever_its_batch():
    save_settings({"memory.embeddings": True})
    assert not embedder_ready()
    try:
        prepare_embedder(ignore)
    except Failure as error:
        pytest.skip(str(error))
    assert embedder_ready()
    cats, in_chinese, shares = embed(["I like cats", "我喜欢猫", "The stock market fell"])
    assert cats @ in_chinese > 0.9 > 0.2 > cats @ shares
    crowd = embed([*("word " * length for length in range(20, 0, -1)), "I like cats", "", "long " * 9000])
    assert crowd[20] @ cats > 0.99
    assert np.allclose(np.linalg.norm(crowd, axis=1), 1)
    save_settings({"memory.embeddings": False})
    assert not embedder_ready()
