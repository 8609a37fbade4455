"""How each family's checkpoint maps onto `Stack`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from varifocal.errors import VarifocalError
from varifocal.runtime.linear import Linear, Precision
from varifocal.runtime.stack import Activation, Layer, Norm, Stack, Sublayer
from varifocal.runtime.weights import Weights

_EMBEDDING_NAMES = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")


@dataclass(frozen=True)
class EncoderDecoder:
    encoder: Stack
    decoder: Stack
    head: Linear


def load_encoder_decoder(weights: Weights, precision: Precision) -> EncoderDecoder:
    loader = Loader(weights, precision)
    return loader.bart() if family(weights.backbone, weights.config) == "bart" else loader.t5()


def family(backbone: str, config: dict) -> str:
    if (name := config.get("model_type")) not in ("bart", "t5"):
        raise VarifocalError(f"'{backbone}' is a {name} model; backbones must be of the BART or T5 family")
    return name


@dataclass(frozen=True)
class Loader:
    weights: Weights
    precision: Precision

    def bart(self) -> EncoderDecoder:
        config, table = self.weights.config, self.weights.first(*_EMBEDDING_NAMES)
        embeddings = self._embeddings(table)

        def stack(side: str) -> Stack:
            heads = config[f"{side}_attention_heads"]
            scale = (config["d_model"] // heads) ** -0.5
            return Stack(
                self.precision,
                heads,
                embeddings,
                [self._bart_layer(f"{side}.layers.{n}.", scale) for n in range(config[f"{side}_layers"])],
                Activation(config.get("activation_function", "gelu")),
                embedding_scale=math.sqrt(config["d_model"]) if config.get("scale_embedding") else 1.0,
                positions=self.precision.place(self.weights[f"{side}.embed_positions.weight"][2:]),
                first_norm=self._norm(f"{side}.layernorm_embedding"),
            )

        bias = self.weights["final_logits_bias"][0] if "final_logits_bias" in self.weights else None
        head = self.precision.linear(table, bias)
        return EncoderDecoder(stack("encoder"), stack("decoder"), head)

    def _bart_layer(self, at: str, scale: float) -> Layer:
        own, cross = f"{at}self_attn", f"{at}encoder_attn"
        projections = [f"{own}.{part}_proj" for part in "qkv"]
        attention = self._sublayer(projections, f"{own}.out_proj", f"{own}_layer_norm", scale)
        feed_forward = self._sublayer([f"{at}fc1"], f"{at}fc2", f"{at}final_layer_norm")
        if at.startswith("encoder"):
            return Layer(attention, feed_forward)
        reading = self._sublayer([f"{cross}.q_proj"], f"{cross}.out_proj", f"{cross}_layer_norm", scale)
        return Layer(attention, feed_forward, reading, self._linear([f"{cross}.k_proj", f"{cross}.v_proj"]))

    def t5(self) -> EncoderDecoder:
        config, table = self.weights.config, self.weights.first(*_EMBEDDING_NAMES)
        embeddings = self._embeddings(table)
        kind = config.get("feed_forward_proj", "relu")
        function = "gelu_new" if kind == "gated-gelu" else kind.removeprefix("gated-")
        gated = kind.startswith("gated")

        def stack(side: str, depth: int) -> Stack:
            return Stack(
                self.precision,
                config["num_heads"],
                embeddings,
                [self._t5_layer(f"{side}.block.{n}.layer.", gated) for n in range(depth)],
                Activation(function, gated),
                last_norm=self._norm(f"{side}.final_layer_norm"),
                distance_bias=self._distance_bias(side),
            )

        output = self.weights.first("lm_head.weight", *_EMBEDDING_NAMES)
        if config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True)):
            output = output * config["d_model"] ** -0.5
        decoder = stack("decoder", config.get("num_decoder_layers") or config["num_layers"])
        return EncoderDecoder(stack("encoder", config["num_layers"]), decoder, self.precision.linear(output))

    def _t5_layer(self, at: str, gated: bool) -> Layer:
        in_decoder = at.startswith("decoder")
        own, cross, last = f"{at}0.SelfAttention", f"{at}1.EncDecAttention", f"{at}{2 if in_decoder else 1}"
        attention = self._sublayer([f"{own}.{part}" for part in "qkv"], f"{own}.o", f"{at}0.layer_norm")
        inputs = [f"{last}.DenseReluDense.{name}" for name in (("wi_0", "wi_1") if gated else ("wi",))]
        feed_forward = self._sublayer(inputs, f"{last}.DenseReluDense.wo", f"{last}.layer_norm")
        if not in_decoder:
            return Layer(attention, feed_forward)
        reading = self._sublayer([f"{cross}.q"], f"{cross}.o", f"{at}1.layer_norm")
        return Layer(attention, feed_forward, reading, self._linear([f"{cross}.k", f"{cross}.v"]))

    def _distance_bias(self, side: str) -> Tensor:
        """T5's buckets: near distances have one each, and far ones share them on a log scale."""
        table = self.weights[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        reach = self.weights.config.get("relative_attention_max_distance", 128)
        offsets = torch.arange(-reach, reach + 1)
        count = len(table) // 2 if side == "encoder" else len(table)
        distances, exact = offsets.abs(), count // 2
        far = (
            exact
            + (torch.log(distances.clamp(min=1) / exact) / math.log(reach / exact) * (count - exact)).long()
        )
        buckets = torch.where(distances < exact, distances, far.clamp(max=count - 1))
        if side == "encoder":
            buckets += count * (offsets > 0)
        return self.precision.place(table[buckets].T.contiguous())

    def _embeddings(self, table: Tensor) -> Tensor:
        return table.half() if self.precision.int8 else self.precision.place(table)

    def _sublayer(self, enter: Sequence[str], leave: str, norm: str, query_scale: float = 1.0) -> Sublayer:
        norm_first = self.weights.config["model_type"] == "t5"
        return Sublayer(self._linear(enter, query_scale), self._linear([leave]), self._norm(norm), norm_first)

    def _linear(self, modules: Sequence[str], first_scale: float = 1.0) -> Linear:
        """Modules that read the same input, as one product."""

        def joined(kind: str) -> Tensor:
            first, *rest = (self.weights[f"{module}.{kind}"] for module in modules)
            first = first if first_scale == 1 else first * first_scale
            return torch.cat([first, *rest]) if rest else first

        has_bias = f"{modules[0]}.bias" in self.weights
        return self.precision.linear(joined("weight"), joined("bias") if has_bias else None)

    def _norm(self, module: str) -> Norm:
        config, place = self.weights.config, self.precision.place
        weight = place(self.weights[f"{module}.weight"])
        if config["model_type"] == "t5":
            return Norm(weight, None, config.get("layer_norm_epsilon", 1e-6))
        epsilon = 1e-5 if config["model_type"] == "bart" else config.get("layer_norm_eps", 1e-12)
        return Norm(weight, place(self.weights[f"{module}.bias"]), epsilon)
