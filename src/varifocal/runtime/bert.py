"""How the BERT family's checkpoints map onto `Stack`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from varifocal.errors import VarifocalError
from varifocal.runtime.architectures import Loader
from varifocal.runtime.compiled import quickest_encoder
from varifocal.runtime.linear import Precision
from varifocal.runtime.stack import ACTIVATIONS, Activation, Layer, Stack, TextEncoder
from varifocal.runtime.weights import Weights


@dataclass(frozen=True)
class _Family:
    """Names within a layer: the branch's inputs, its output and its norm."""

    layers: str
    attention: tuple[str, ...]
    feed_forward: tuple[str, ...] = ("intermediate.dense", "output.dense", "output.LayerNorm")
    #: Whether positions are counted from just after the padding token's id.
    skips_positions: bool = False


_BERT_ATTENTION = ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm")
_BERT = tuple(f"attention.{name}" for name in _BERT_ATTENTION)
_FAMILIES = {
    "bert": _Family("encoder.layer", _BERT),
    "roberta": _Family("encoder.layer", _BERT, skips_positions=True),
    "xlm-roberta": _Family("encoder.layer", _BERT, skips_positions=True),
    "distilbert": _Family(
        "transformer.layer",
        (*(f"attention.{name}_lin" for name in ("q", "k", "v", "out")), "sa_layer_norm"),
        ("ffn.lin1", "ffn.lin2", "output_layer_norm"),
    ),
}
_HEAD_PREFIX = re.compile(r"^(?:bert|roberta|distilbert)\.")


def first_position(backbone: str, config: dict) -> int:
    """The row of the position table that a text's first token takes. Refuses other families."""
    if (name := config.get("model_type")) not in _FAMILIES:
        raise VarifocalError(f"'{backbone}' is a {name} model; embeddings need one of {', '.join(_FAMILIES)}")
    if config.get("position_embedding_type", "absolute") != "absolute":
        raise VarifocalError(f"'{backbone}' has relative positions; embeddings need absolute ones")
    return config.get("pad_token_id", 1) + 1 if _FAMILIES[name].skips_positions else 0


def load_bert(backbone: str, precision: Precision) -> TextEncoder:
    return quickest_encoder(_BertLoader(_BareWeights(backbone), precision).bert())


class _BareWeights(Weights):
    """The encoder's own names, whichever head the checkpoint was saved with and however old it is."""

    def __init__(self, backbone: str) -> None:
        super().__init__(backbone)
        self._names = {
            _HEAD_PREFIX.sub("", name).replace(".gamma", ".weight").replace(".beta", ".bias"): stored
            for name, stored in self._names.items()
        }


class _BertLoader(Loader):
    def bert(self) -> Stack:
        weights, config = self.weights, self.weights.config
        first = first_position(weights.backbone, config)
        positions = weights["embeddings.position_embeddings.weight"][first:]
        if (segments := "embeddings.token_type_embeddings.weight") in weights:
            positions = positions + weights[segments][0]  # every text is a first segment
        if (activation := config.get("hidden_act") or config["activation"]) not in ACTIVATIONS:
            raise VarifocalError(f"'{weights.backbone}' uses the unsupported activation '{activation}'")
        heads, family = (
            config.get("num_attention_heads") or config["n_heads"],
            _FAMILIES[config["model_type"]],
        )
        scale = (positions.shape[1] // heads) ** -0.5
        layers = []
        for number in range(config.get("num_hidden_layers") or config["n_layers"]):
            *projections, leave, norm = (f"{family.layers}.{number}.{name}" for name in family.attention)
            widen, narrow, last_norm = (f"{family.layers}.{number}.{name}" for name in family.feed_forward)
            attention = self._sublayer(projections, leave, norm, scale)
            layers.append(Layer(attention, self._sublayer([widen], narrow, last_norm)))
        return Stack(
            self.precision,
            heads,
            self._embeddings(weights["embeddings.word_embeddings.weight"]),
            layers,
            Activation(activation),
            positions=self.precision.place(positions),
            first_norm=self._norm("embeddings.LayerNorm"),
        )
