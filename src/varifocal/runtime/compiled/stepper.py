"""`CachedStepper` on the compiled graphs. It owns the arrays that they read and write in place."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from varifocal.runtime.compiled.decoder import CHANNEL_INPUTS, CompiledDecoder
from varifocal.runtime.compiled.session import Call
from varifocal.runtime.slots import Slots
from varifocal.runtime.stepper import Rows

#: Room is made for this many more tokens at a time, since most outputs end far short of their limit.
_CACHE_GROWTH = 16
_NEVER = np.float32(-1e30)


class CompiledStepper:
    def __init__(self, decoder: CompiledDecoder, rows: Rows) -> None:
        self._decoder, self._rows = decoder, rows
        self._remember(rows.states.numpy(), rows.real.numpy().sum(axis=1).tolist())
        shape = decoder.layers, 2, len(rows.owners), decoder.heads, _CACHE_GROWTH, decoder.head_size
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
                memory[:, new] = memory[:, old]
        if moves.rearranged:
            self._arrange()

    def _remember(self, states: np.ndarray, lengths: list[int]) -> None:
        decoder, (sources, longest, _) = self._decoder, states.shape
        shape, size = (decoder.layers, sources, decoder.heads), decoder.head_size
        keys, values = np.zeros((*shape, size, longest), np.int8), np.zeros((*shape, longest, size), np.int8)
        channels = np.empty((len(CHANNEL_INPUTS), *shape, 1, size), np.float32)
        self._memory: dict[str, np.ndarray] = dict(zip(CHANNEL_INPUTS, channels, strict=True))
        self._memory |= {"keys": keys, "values": values}
        call, width = Call(decoder.memory), 2 * decoder.heads * size
        for source, length in enumerate(lengths):  # one at a time, so that no padding sways the scales
            call.read("states", states[source, :length])
            both = np.empty((decoder.layers, length, 2, decoder.heads, size), np.int8)
            means, scales = np.empty((2, decoder.layers, 2, decoder.heads, 1, size), np.float32)
            results: dict[str, np.ndarray] = {"both": both, "means": means, "scales": scales}
            for name, layers in results.items():
                for number, layer in enumerate(layers):
                    call.write(f"{name}{number}", layer.reshape(-1, width))
            call.run()
            keys[:, source, :, :, :length] = both[:, :, 0].transpose(0, 2, 3, 1)
            values[:, source, :, :length] = both[:, :, 1].transpose(0, 2, 1, 3)
            channels[:, :, source] = scales[:, 0], scales[:, 1], means[:, 1]

    def _arrange(self) -> None:
        call, first_rows, heads = self._call, self._slots.first_rows, self._decoder.heads
        for name, memory in self._memory.items():
            for number, layer in enumerate(memory):
                call.read(f"{name}{number}", layer[: len(self._slots.sources)])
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
        if now == self._cache.shape[4]:
            full = self._cache
            self._cache = np.zeros((*full.shape[:4], now + _CACHE_GROWTH, full.shape[5]), np.float32)
            self._cache[:, :, : len(tokens), :, :now] = full[:, :, : len(tokens)]
            self._arrange()
        self._length += 1
        call.read("embedded", lookups.embed(np.array(tokens)[:, None], now)[:, 0] + offsets)
        call.read("written", np.full(len(tokens), now, np.int32))
        call.read("length", np.array([now + 1], np.int32))
        if lookups.distance_bias is not None:
            call.read("bias", lookups.position_bias(range(now, now + 1), now + 1))
        call.run()
