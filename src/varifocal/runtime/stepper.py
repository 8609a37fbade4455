"""Cached decoding in which all the rows of a source share one copy of its keys and values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from varifocal.runtime.linear import Linear
from varifocal.runtime.slots import Slots
from varifocal.runtime.stack import Stack, padding_bias


@dataclass(frozen=True)
class MarkOffsets:
    """A marked token's key and value are shifted by a learned offset per channel.

    Attention is linear in both, so the shifts are applied to the scores and the result, and the shared keys and
    values stay untouched.
    """

    keys: Tensor  # [layers, channels, inner]
    values: Tensor  # [layers, channels, inner]
    scores: Tensor  # [channels]


@dataclass(frozen=True)
class Rows:
    """What a batch of outputs starts from. The rows of one source differ only in their marks and offsets."""

    states: Tensor  # [sources, source, width]
    real: Tensor  # [sources, source]
    owners: Sequence[int]  # each row's source
    marks: Tensor  # [rows, channels, source]
    input_offsets: Tensor  # [rows, width], added to every decoder input
    start_offsets: Tensor  # [rows, width], added to the opening tokens too
    opening: Sequence[int]
    max_tokens: int


class CachedStepper:
    def __init__(self, decoder: Stack, head: Linear, offsets: MarkOffsets, rows: Rows) -> None:
        self._stack, self._head, self._rows = decoder, head, rows
        states, heads = rows.states, decoder.heads
        self._device = states.device
        self._memory = []  # per layer: keys and values, [2, sources, heads, source, head]
        for layer in decoder.layers:
            assert layer.memory is not None
            both = layer.memory(states.flatten(0, 1)).view(*rows.real.shape, 2, heads, -1)
            self._memory.append(both.permute(2, 0, 3, 1, 4).contiguous())
        layers, size = len(self._memory), self._memory[0].shape[-1]
        longest = len(rows.opening) + rows.max_tokens
        self._cache = states.new_empty(layers, 2, len(rows.owners), heads, longest, size)
        self._length = 0

        self._key_offsets = offsets.keys.view(layers, -1, heads, size).permute(0, 2, 3, 1)
        self._value_offsets = offsets.values.view(layers, -1, heads, size).transpose(1, 2)
        self._score_offsets = offsets.scores
        self._is_marked = bool(rows.marks.any())
        self._slots = Slots(rows.owners, len(states))
        self._arrange()

    def step(self, tokens: Sequence[int] | None, count: int) -> tuple[Tensor, Tensor]:
        if tokens is None:
            offsets = self._input_offsets + self._rows.start_offsets
            for token in self._rows.opening:
                states = self._advance([token] * len(offsets), offsets)
        else:
            states = self._advance(self._slots.by_slot(tokens), self._input_offsets)
        if self._stack.last_norm:
            states = self._stack.last_norm(states)
        return best_tokens(self._head(states[self._slots.of_rows]).float(), count)

    def attention(self) -> Tensor:
        """The mean over layers and heads."""
        return torch.stack(self._attention).mean(dim=(0, 2)).flatten(0, 1)[self._cell_of][self._slots.of_rows]

    def select(self, rows: Sequence[int]) -> None:
        moves = self._slots.select(rows)
        for old, new in moves.slots:
            self._cache[:, :, new, :, : self._length] = self._cache[:, :, old, :, : self._length]
        for old, new in moves.sources:
            for memory in self._memory:
                memory[:, new] = memory[:, old]
        if moves.rearranged:
            self._memory = [memory[:, : len(self._slots.sources)] for memory in self._memory]
            self._arrange()

    def _arrange(self) -> None:
        rows, first_rows = self._rows, self._slots.first_rows
        self._depth, cell_of, slot_in = self._slots.grid()
        self._cell_of = torch.tensor(cell_of, device=self._device)
        self._slot_in = torch.tensor(slot_in, device=self._device)
        self._input_offsets = rows.input_offsets[first_rows]
        marks = rows.marks[first_rows][self._slot_in]
        self._marks = marks.unflatten(0, (-1, self._depth))  # [sources, depth, channels, source]
        bias = (self._marks * self._score_offsets[:, None]).sum(dim=2)
        bias += padding_bias(rows.real[self._slots.sources], bias.dtype)[:, None]
        self._bias = bias[:, None]  # [sources, 1, depth, source]

    def _advance(self, tokens: list[int], offsets: Tensor) -> Tensor:
        stack, rows, now = self._stack, len(tokens), self._length
        assert now < self._cache.shape[4], "more steps than max_tokens"
        self._length += 1
        self._attention: list[Tensor] = []
        states = stack.embed(torch.tensor(tokens, device=self._device)[:, None], offsets[:, None], now)
        bias = stack.position_bias(range(now, now + 1), now + 1)
        for number, layer in enumerate(stack.layers):
            parts = layer.attention.open(states).view(rows, 3, stack.heads, 1, -1)
            past = self._cache[number, :, :rows, :, : now + 1]  # [2, rows, heads, length, head]
            past[:, :, :, now:] = parts[:, 1:].transpose(0, 1)
            mixed = functional.scaled_dot_product_attention(parts[:, 0], past[0], past[1], bias, scale=1.0)
            states = layer.attention.close(states, mixed.reshape(rows, -1))
            assert layer.cross is not None
            states = layer.cross.close(states, self._read_source(number, layer.cross.open(states)))
            states = stack.feed(layer, states)
        return states

    def _read_source(self, number: int, queries: Tensor) -> Tensor:
        """Cross-attention: [slots, inner] -> [slots, inner]"""
        keys, values = self._memory[number]
        queries = queries.index_select(0, self._slot_in).view(len(keys), self._depth, keys.shape[1], -1)
        queries = queries.transpose(1, 2)  # [sources, heads, depth, head]
        scores = (queries @ keys.mT).add_(self._bias)  # [sources, heads, depth, source]
        if self._is_marked:
            pull = (queries @ self._key_offsets[number]).transpose(1, 2)  # [sources, depth, heads, channels]
            scores += (pull @ self._marks).transpose(1, 2)
        attention = scores.softmax(dim=-1)
        self._attention.append(attention)
        mixed = attention @ values
        if self._is_marked:
            marked = attention.transpose(1, 2) @ self._marks.mT  # [sources, depth, heads, channels]
            mixed += marked.transpose(1, 2) @ self._value_offsets[number]
        return mixed.transpose(1, 2).reshape(len(self._slot_in), -1).index_select(0, self._cell_of)


def best_tokens(logits: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Log-probabilities and ids of each row's best tokens: [rows, vocabulary] -> 2 x [rows, count]"""
    return tuple(logits.log_softmax(dim=-1).topk(min(count, logits.shape[1])))  # type: ignore[return-value]
