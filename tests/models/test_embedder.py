import ctranslate2
import numpy as np
import pytest
from sentencepiece import SentencePieceProcessor

from assistant.config.file import save_settings
from assistant.core.events import ignore
from assistant.errors import Failure
from assistant.models.embedder import embed, embedder_ready, prepare_embedder
from assistant.models.hub import prepared_folder

TEXTS = (
    "  Anna's   allergic to pea-nuts!\n\tCall +47 555-01 by 3:30pm ",
    "我女儿对花生过敏，下周三（１月６日）去北京。",
    "Ünïcödé ﬁancée, Привет, こんにちは, مرحبا 👩‍👧 \U00010400\U00010401 end",
    "<s> </s> <unk> <mask> ▁ https://example.org/a_b?c=1",
    "supercalifragilistic" * 40,
    "",
)


def by_the_libraries_alone(texts):
    """Stored vectors were made in this way, and new ones must match them."""
    folder = prepared_folder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    splitter = SentencePieceProcessor(model_file=str(folder / "sentencepiece.bpe.model"))
    encoder = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=1)
    for text in texts:
        output = encoder.forward_batch([["<s>", *splitter.encode(text, out_type=str)[:126], "</s>"]])
        mean = np.asarray(output.last_hidden_state)[0].mean(axis=0)
        yield mean / np.linalg.norm(mean)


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
    assert np.allclose([embed([text])[0] for text in TEXTS], list(by_the_libraries_alone(TEXTS)), atol=1e-5)
    save_settings({"memory.embeddings": False})
    assert not embedder_ready()
