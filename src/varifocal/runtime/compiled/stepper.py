"""`CachedStepper` on the compiled graphs. It owns the arrays that they read and write in place."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from varifocal.runtime.compiled.decoder import CompiledDecoder
from varifocal.runtime.compiled.session import Call
from varifocal.runtime.slots import Slots
from varifocal.runtime.stepper import Rows

#: Source tokens to make keys and values for at once. More only spill out of the processor's cache.
_MEMORY_TOKENS = 768
_NEVER = np.float32(-1e30)


class CompiledStepper:
    def __init__(self, decoder: CompiledDecoder, rows: Rows) -> None:
        self._decoder, self._rows = decoder, rows
        self._remember(rows.states.numpy())
        longest = len(rows.opening) + rows.max_tokens
        shape = decoder.layers, 2, len(rows.owners), decoder.heads, longest, decoder.head_size
        self._cache = np.zeros(shape, np.float32)
        self._length = 0
        padding = np.where(rows.real.numpy(), np.float32(0), _NEVER)[list(rows.owners), None]
        self._marks = np.concatenate([rows.marks.numpy(), padding], axis=1)  # [rows, channels + 1, source]
        self._slots, self._call = Slots(rows.owners, len(rows.states)), Call(decoder.step)
        self._arrange()

    def step(self, tokens: Sequence[int] | None, count: int) -> tuple[Tensor, Tensor]:
        count = min(count, self._decoder.vocabulary)
        shape = len(self._slots.of_rows), count
        self._call.read("count", np.array([count], np.int64))
        log_probs = self._call.write("log_probs", np.empty(shape, np.float32))
        ids = self._call.write("ids", np.empty(shape, np.int64))
        if tokens is None:
            offsets = self._input_offsets + self._rows.start_offsets.numpy()
            for token in self._rows.opening:
                self._advance([token] * len(offsets), offsets)
        else:
            self._advance(self._slots.by_slot(tokens), self._input_offsets)
        return torch.from_numpy(log_probs[self._slots.of_rows]), torch.from_numpy(ids[self._slots.of_rows])

    def attention(self) -> Tensor:
        """The mean over layers and heads."""
        return torch.from_numpy(self._attention.mean(axis=1)[self._slots.of_rows] / self._decoder.layers)

    def select(self, rows: Sequence[int]) -> None:
        moves = self._slots.select(rows)
        for old, new in moves.slots:
            self._cache[:, :, new, :, : self._length] = self._cache[:, :, old, :, : self._length]
        for old, new in moves.sources:
            for memory in self._memory.values():
                memory[new] = memory[old]
        if moves.rearranged:
            self._arrange()

    def _remember(self, states: np.ndarray) -> None:
        decoder, (sources, length, _) = self._decoder, states.shape
        shapes = {"keys": (decoder.head_size, length), "values": (length, decoder.head_size)}
        self._memory = {
            f"{kind}{number}": np.empty((sources, decoder.heads, *shape), np.float32)
            for number in range(decoder.layers)
            for kind, shape in shapes.items()
        }
        call, at_once = Call(decoder.memory), max(1, _MEMORY_TOKENS // length)
        for first in range(0, sources, at_once):
            call.read("states", states[first : first + at_once])
            for name, memory in self._memory.items():
                call.write(name, memory[first : first + at_once])
            call.run()

    def _arrange(self) -> None:
        call, first_rows, heads = self._call, self._slots.first_rows, self._decoder.heads
        for name, memory in self._memory.items():
            call.read(name, memory[: len(self._slots.sources)])
        for number, layer in enumerate(self._cache[:, :, : len(first_rows)]):
            for kind, past in zip(("keys", "values"), layer, strict=True):
                call.read(f"past_{kind}{number}", past)
                call.write(f"grown_{kind}{number}", past)

        depth, cell_of, slot_in = self._slots.grid()
        each_head = np.arange(heads)[:, None]
        call.read(
            "to_grid", np.reshape(slot_in, (-1, 1, depth)) * heads + each_head
        )  # [sources, heads, depth]
        places, levels = np.divmod(cell_of, depth)
        call.read("to_slots", ((places * heads + each_head) * depth + levels).T)  # [slots, heads]

        marks = self._marks[first_rows]
        call.read("marks_and_padding", marks)
        call.read("marks", marks[:, :-1].transpose(0, 2, 1))  # [slots, source, channels]
        self._attention = call.write("attention", np.empty((len(marks), heads, marks.shape[2]), np.float32))
        self._input_offsets = self._rows.input_offsets.numpy()[first_rows]

    def _advance(self, tokens: list[int], offsets: np.ndarray) -> None:
        call, lookups, now = self._call, self._decoder.lookups, self._length
        assert now < self._cache.shape[4], "more steps than max_tokens"
        self._length += 1
        call.read("embedded", lookups.embed(np.array(tokens)[:, None], now)[:, 0] + offsets)
        call.read("written", np.full(len(tokens), now, np.int32))
        call.read("length", np.array([now + 1], np.int32))
        if lookups.distance_bias is not None:
            call.read("bias", lookups.position_bias(range(now, now + 1), now + 1))
        call.run()
