"""A reading-comprehension model that answers generated questions, to see if their answers come back."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from tokenizers import Tokenizer

from varifocal.runtime.batching import batches_by_length, pad_ids
from varifocal.runtime.bert import load_bert
from varifocal.runtime.hub import READER, model_file
from varifocal.runtime.linear import Precision
from varifocal.runtime.weights import Weights

_MAX_ANSWER_TOKENS = 40


class Reader:
    def __init__(self, precision: Precision) -> None:
        self._precision = precision
        self._tokenizer = Tokenizer.from_file(str(model_file(READER, "tokenizer.json")))
        weights = Weights(READER)
        # Only a context of 500 tokens or more, one dense in symbols, is affected.
        self._tokenizer.enable_truncation(weights.config["max_position_embeddings"])
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        self._stack = load_bert(READER, precision)
        self._head = Precision(precision.device).linear(
            weights["qa_outputs.weight"], weights["qa_outputs.bias"]
        )

    def answers(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[str, float]]:
        """For each question and context, the best span of the context and its logit."""
        encodings = [self._tokenizer.encode(question, context) for question, context in pairs]
        found = {}
        lengths = [len(encoding) for encoding in encodings]
        for batch in batches_by_length(lengths, self._precision.encoder_tokens, max_waste=0.1):
            ids, real = pad_ids([encodings[index].ids for index in batch], self._precision.device)
            in_context, _ = pad_ids(
                [[part == 1 for part in encodings[i].sequence_ids] for i in batch], ids.device
            )
            logits = self._head(self._stack.encode(ids, real).float())  # [rows, length, 2]
            starts, ends = logits.masked_fill(in_context[..., None] == 0, -torch.inf).unbind(dim=2)
            allowed = (
                torch.ones(ids.shape[1], ids.shape[1], device=ids.device).triu().tril(_MAX_ANSWER_TOKENS)
            )
            scores, cells = (starts[:, :, None] + ends[:, None] + allowed.log()).flatten(1).max(dim=1)
            for index, score, cell in zip(batch, scores.tolist(), cells.tolist(), strict=True):
                first, last = (encodings[index].offsets[token] for token in divmod(cell, ids.shape[1]))
                found[index] = pairs[index][1][first[0] : last[1]], score
        return [found[index] for index in range(len(pairs))]
