"""Transformer layers in the one form that BART, T5 and DistilBERT all fit."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from varifocal.runtime.linear import Linear, Precision

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": functional.gelu,
    "gelu_new": partial(functional.gelu, approximate="tanh"),
    "relu": functional.relu,
    "silu": functional.silu,
}


class TextEncoder(Protocol):
    """A `Stack`, or its compiled form."""

    @property
    def embeddings(self) -> Tensor: ...

    def encode(self, ids: Tensor, real: Tensor, offsets: Tensor | None = None) -> Tensor: ...


@dataclass(frozen=True)
class Activation:
    name: str
    #: Whether the input's second half scales the function of its first.
    gated: bool = False

    def __call__(self, states: Tensor) -> Tensor:
        if not self.gated:
            return ACTIVATIONS[self.name](states)
        first, second = states.chunk(2, dim=-1)
        return ACTIVATIONS[self.name](first).mul_(second)


@dataclass(frozen=True)
class Norm:
    """Layer normalization or, without a bias, T5's root mean square."""

    weight: Tensor
    bias: Tensor | None
    epsilon: float

    def __call__(self, states: Tensor) -> Tensor:
        if self.bias is None:
            return functional.rms_norm(states, self.weight.shape, self.weight, self.epsilon)
        return torch.layer_norm(states, self.weight.shape, self.weight, self.bias, self.epsilon)


@dataclass(frozen=True)
class Sublayer:
    """A residual branch: a projection, something in between, and a projection back."""

    enter: Linear
    leave: Linear
    norm: Norm
    norm_first: bool

    def open(self, states: Tensor) -> Tensor:
        return self.enter(self.norm(states) if self.norm_first else states)

    def close(self, states: Tensor, branch: Tensor) -> Tensor:
        states = self.leave(branch).add_(states)
        return states if self.norm_first else self.norm(states)


@dataclass(frozen=True)
class Layer:
    #: Enters as queries, keys and values side by side. Queries are already scaled.
    attention: Sublayer
    feed_forward: Sublayer
    #: Decoder layers only: enters as queries, while `memory` makes the source's keys and values.
    cross: Sublayer | None = None
    memory: Linear | None = None


@dataclass(frozen=True)
class Stack:
    """An encoder or a decoder."""

    precision: Precision
    heads: int
    embeddings: Tensor  # [vocabulary, width]
    layers: list[Layer]
    activation: Activation
    embedding_scale: float = 1.0
    positions: Tensor | None = None  # [longest, width]
    first_norm: Norm | None = None
    last_norm: Norm | None = None
    #: T5's attention bias by key position minus query position, centred: [heads, 2 * reach + 1].
    distance_bias: Tensor | None = None

    def embed(self, ids: Tensor, offsets: Tensor | None, first_position: int = 0) -> Tensor:
        """ids [rows, length], offsets [rows, length, width] -> [rows * length, width]"""
        states = functional.embedding(ids, self.embeddings).to(self.precision.dtype) * self.embedding_scale
        if offsets is not None:
            states += offsets
        if self.positions is not None:
            states += self.positions[first_position : first_position + ids.shape[1]]
        return (self.first_norm(states) if self.first_norm else states).flatten(0, 1)

    def position_bias(self, queries: range, keys: int) -> Tensor | None:
        """[1, heads, queries, keys]"""
        if self.distance_bias is None:
            return None
        reach = self.distance_bias.shape[1] // 2
        positions = torch.arange(max(keys, queries.stop), device=self.precision.device)
        distances = positions[None, :keys] - positions[queries.start : queries.stop, None]
        return self.distance_bias[None, :, distances.clamp(-reach, reach) + reach]

    def feed(self, layer: Layer, states: Tensor) -> Tensor:
        return layer.feed_forward.close(states, self.activation(layer.feed_forward.open(states)))

    def encode(self, ids: Tensor, real: Tensor, offsets: Tensor | None = None) -> Tensor:
        """ids and real (not padding) [rows, length] -> [rows, length, width]"""
        rows, length = ids.shape
        bias = self.position_bias(range(length), length)
        if not real.all():
            padding = padding_bias(real, self.precision.dtype)[:, None, None]
            bias = padding if bias is None else bias + padding
        states = self.embed(ids, offsets)
        for layer in self.layers:
            parts = layer.attention.open(states).view(rows, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(parts[0], parts[1], parts[2], bias, scale=1.0)
            states = layer.attention.close(states, mixed.transpose(1, 2).reshape(rows * length, -1))
            states = self.feed(layer, states)
        return (self.last_norm(states) if self.last_norm else states).view(rows, length, -1)


def any_length_attention() -> AbstractContextManager[None]:
    """Rules out cuDNN's attention, which plans anew for every length that it meets."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


def padding_bias(real: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.zeros_like(real, dtype=dtype).masked_fill_(~real, -torch.inf)
