"""Real text embeddings: WordNet's glosses through all-MiniLM-L6-v2."""

from pathlib import Path

import numpy as np

from .generators import Floats, MissingDataError

DICTIONARY = Path("/usr/share/wordnet")  # Debian's wordnet-base
MODEL = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers' weights as ONNX, which spares PyTorch
DIMENSIONS = 384
BATCH_SIZE = 64


def read_glosses() -> list[str]:
    """The gloss of every synset; the licence lines that open each file start with a space."""
    return [
        line.partition("|")[2].strip()
        for part in ("noun", "verb", "adj", "adv")
        for line in (DICTIONARY / f"data.{part}").read_text().splitlines()
        if not line.startswith(" ")
    ]


def embed_glosses() -> Floats:
    """One unit vector a gloss: the mean of its token states, as sentence-transformers pools."""
    # Imported here because only the first run, which fills the cache, needs them.
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    try:
        glosses = read_glosses()
        model = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
        tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    except OSError as error:
        raise MissingDataError(error) from error
    tokenizer.padding = None
    tokens = [encoding.ids for encoding in map(tokenizer.compile().encode, glosses)]
    lengths = np.array([len(ids) for ids in tokens])

    vectors = np.empty((len(glosses), DIMENSIONS), np.float32)
    for length in np.unique(lengths):  # Batches of one length need no padding.
        rows = np.flatnonzero(lengths == length)
        for batch in np.split(rows, range(BATCH_SIZE, len(rows), BATCH_SIZE)):
            ids = np.array([tokens[row] for row in batch], np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            vectors[batch] = model.run(None, inputs)[0].mean(axis=1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors
