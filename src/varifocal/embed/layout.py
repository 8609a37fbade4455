"""What a Sentence Transformers folder says beyond its weights: pooling, length limit and tokenizer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tokenizers import Tokenizer, normalizers

from varifocal.embed.pooling import Pooling
from varifocal.errors import VarifocalError
from varifocal.runtime.bert import first_position
from varifocal.runtime.hub import MissingFileError, model_file, read_json

#: Older folders choose their pooling with one flag each.
POOLING_FLAGS: dict[Pooling, str] = {
    "mean": "pooling_mode_mean_tokens",
    "max": "pooling_mode_max_tokens",
    "cls": "pooling_mode_cls_token",
}


@dataclass(frozen=True)
class Layout:
    model: str
    pooling: Pooling
    #: Only this much of a text is read, special tokens included.
    max_tokens: int
    #: The most that `max_tokens` could be.
    positions: int
    lower_case: bool

    @classmethod
    def of(cls, model: str) -> Layout:
        """A folder or hub id. A plain checkpoint, which has no `modules.json`, gets mean pooling."""
        try:
            config = read_json(model_file(model, "config.json"))
            positions = config["max_position_embeddings"] - first_position(model, config)
            own = _optional(model, "sentence_bert_config.json")
            limit = own.get("max_seq_length") or _optional(model, "tokenizer_config.json").get(
                "model_max_length"
            )
            limit = min(limit or positions, positions)
            return cls(model, _pooling(model), limit, positions, bool(own.get("do_lower_case")))
        except (AttributeError, KeyError, TypeError) as error:
            raise VarifocalError(
                f"'{model}' is not a sentence embedding model: bad setting {error}"
            ) from None

    def tokenizer(self) -> Tokenizer:
        path = model_file(self.model, "tokenizer.json")
        try:
            tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # the library raises nothing narrower
            raise VarifocalError(f"{path} is damaged: {error}") from None
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.max_tokens)
        if self.lower_case:
            steps = [normalizers.Lowercase(), *filter(None, [tokenizer.normalizer])]
            tokenizer.normalizer = normalizers.Sequence(steps)
        return tokenizer


def token_ids(tokenizer: Tokenizer, texts: Sequence[str]) -> list[list[int]]:
    # JSON can carry half of a surrogate pair, which the tokenizer refuses.
    whole = [text.encode(errors="replace").decode() for text in texts]
    return [encoding.ids for encoding in tokenizer.encode_batch_fast(whole)]


def _pooling(model: str) -> Pooling:
    modules = _optional(model, "modules.json")
    if not modules:
        return "mean"
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    if kinds[:2] != ["Transformer", "Pooling"] or kinds[2:] not in ([], ["Normalize"]) or modules[0]["path"]:
        raise VarifocalError(
            f"'{model}' has the modules {', '.join(kinds)}; only a Transformer in the folder itself, "
            "Pooling and Normalize are supported"
        )
    config = read_json(model_file(model, f"{modules[1]['path']}/config.json"))
    names = {flag: name for name, flag in POOLING_FLAGS.items()}
    flagged = [names.get(key, key) for key, on in config.items() if key.startswith("pooling_mode_") and on]
    chosen = config.get("pooling_mode") or flagged or "mean"
    for pooling in POOLING_FLAGS:
        if chosen in (pooling, [pooling]):
            return pooling
    raise VarifocalError(f"'{model}' pools by {chosen}; only one of mean, max and cls is supported")


def _optional(model: str, name: str) -> Any:
    try:
        return read_json(model_file(model, name))
    except MissingFileError:
        return {}
