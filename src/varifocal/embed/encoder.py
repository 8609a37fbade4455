"""Sentence embeddings from a Sentence Transformers folder or a plain BERT-family checkpoint."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional

from varifocal.embed.layout import Layout, token_ids
from varifocal.embed.pooling import pool
from varifocal.runtime.batching import batches_by_length, pad_ids
from varifocal.runtime.bert import load_bert
from varifocal.runtime.hub import BACKBONE_FILES, model_file
from varifocal.runtime.linear import Precision
from varifocal.runtime.stack import any_length_attention

DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"
_TEXTS_AT_ONCE = 4096


class Encoder:
    def __init__(self, precision: Precision, model: str) -> None:
        self._precision, self._layout = precision, Layout.of(model)
        self._tokenizer = self._layout.tokenizer()
        self._stack = load_bert(model, precision)
        self.width: int = self._stack.embeddings.shape[1]

    @torch.no_grad()
    def encode(self, texts: Sequence[str]) -> Tensor:
        """[texts, width], of unit length, in float32 on the CPU. A text is read up to the model's limit."""
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        distinct, vectors = list(places), torch.empty(len(places), self.width)
        with any_length_attention():
            for first in range(0, len(distinct), _TEXTS_AT_ONCE):
                part = slice(first, first + _TEXTS_AT_ONCE)
                self._fill(vectors[part], distinct[part])
        return functional.normalize(vectors)[[places[text] for text in texts]]

    def glance(self, texts: Sequence[str]) -> Tensor:
        """A rough `encode` that runs no layer, to shortlist words by: the mean of their tokens' vectors."""
        table = self._stack.embeddings
        sequences = [ids[1:-1] for ids in token_ids(self._tokenizer, texts)]  # without the special tokens
        ids = torch.tensor([token for sequence in sequences for token in sequence], dtype=torch.long)
        starts = torch.tensor([0, *accumulate(map(len, sequences[:-1]))])
        means = functional.embedding_bag(ids.to(table.device), table, starts.to(table.device))
        return functional.normalize(means.float().cpu() - table.mean(dim=0).float().cpu())

    def pieces(self, texts: Sequence[str]) -> list[int]:
        """How many tokens each text is spelt in."""
        return [len(ids) - 2 for ids in token_ids(self._tokenizer, texts)]

    def _fill(self, vectors: Tensor, texts: Sequence[str]) -> None:
        sequences = token_ids(self._tokenizer, texts)
        lengths = [len(sequence) for sequence in sequences]
        for batch in batches_by_length(lengths, self._precision.encoder_tokens, max_waste=0.25):
            ids, real = pad_ids([sequences[index] for index in batch], self._precision.device)
            vectors[batch] = pool(self._stack.encode(ids, real).float(), real, self._layout.pooling).cpu()


@lru_cache(maxsize=2)
def _cached(precision: Precision, model: str) -> Encoder:
    return Encoder(precision, model)


def load_encoder(precision: Precision, model: str = DEFAULT) -> Encoder:
    """`model` is a folder or a hub id."""
    return _cached(precision, model)


def download_encoder() -> str:
    """Cache the default model's files, so that it then works offline. Returns its name."""
    Layout.of(DEFAULT)
    for name in BACKBONE_FILES:
        model_file(DEFAULT, name)
    return DEFAULT
