"""A decoder as two graphs: one makes a source's keys and values, and one takes a step."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from varifocal.runtime.compiled.graph import Graph, Lookups
from varifocal.runtime.compiled.session import Session
from varifocal.runtime.linear import Linear, weight_limit
from varifocal.runtime.stack import Stack
from varifocal.runtime.stepper import MarkOffsets

#: Of each layer, all [sources, heads, 1, head].
CHANNEL_INPUTS = "key_scales", "value_scales", "value_means"


class CompiledDecoder:
    """`CompiledStepper` binds the graphs' inputs and outputs, and notes their shapes."""

    def __init__(self, stack: Stack, head: Linear, offsets: MarkOffsets) -> None:
        self.layers, self.heads = len(stack.layers), stack.heads
        self.head_size = offsets.keys.shape[2] // stack.heads
        self.vocabulary, self.lookups = len(stack.embeddings), Lookups(stack)
        self._unit = np.float32(1 / weight_limit())
        self.memory = self._memory_graph(stack)
        self.step = self._step_graph(stack, head, offsets)

    def _memory_graph(self, stack: Stack) -> Session:
        """Keys and values in int8, each channel centred and scaled over the source. A step reads them all."""
        graph, outputs = Graph(), []
        states = graph.input("states")  # [source, width]
        for number, layer in enumerate(stack.layers):
            assert layer.memory is not None
            both = graph.linear(layer.memory, states)
            means = graph("ReduceMean", both, [0], name=f"means{number}")
            centred = graph("Sub", both, means)
            scales = graph("ReduceMax", graph("Abs", centred), [0], name=f"scales{number}")
            unit = graph("Div", centred, scales)
            outputs += [
                means,
                scales,
                graph("QuantizeLinear", unit, self._unit, np.int8(0), name=f"both{number}"),
            ]
        return graph.compile(outputs)

    def _step_graph(self, stack: Stack, head: Linear, offsets: MarkOffsets) -> Session:
        graph, outputs, attentions = Graph(), [], []
        states = graph.norm(stack.first_norm, graph.input("embedded"))  # [slots, width]
        lengths = graph.input("written", np.int32), graph.input("length", np.int32)
        bias = [] if stack.distance_bias is None else ["", "", "", graph.input("bias")]
        graph.input("to_grid", np.int64), graph.input("to_slots", np.int64)
        graph.input("marks_and_padding"), graph.input("marks")
        for number, layer in enumerate(stack.layers):
            joined = graph("Unsqueeze", graph.open(layer.attention, states), [1])
            past = graph.input(f"past_keys{number}"), graph.input(f"past_values{number}")
            mixed, *grown = graph.several(
                ["", f"grown_keys{number}", f"grown_values{number}"],
                "GroupQueryAttention",
                *(joined, "", "", *past, *lengths, *bias),
                num_heads=self.heads,
                kv_num_heads=self.heads,
                scale=1.0,
            )
            states = graph.close(layer.attention, states, graph("Flatten", mixed))
            assert layer.cross is not None
            mixed, attention = self._read_source(graph, number, graph.open(layer.cross, states), offsets)
            states = graph.feed(layer, stack.activation, graph.close(layer.cross, states, mixed))
            outputs += grown
            attentions.append(attention)
        log_probs = graph("LogSoftmax", graph.linear(head, graph.norm(stack.last_norm, states)))
        outputs += graph.several(["log_probs", "ids"], "TopK", log_probs, graph.input("count", np.int64))
        return graph.compile([*outputs, graph("Sum", *attentions, name="attention")])

    def _read_source(self, graph: Graph, number: int, queries: str, offsets: MarkOffsets) -> tuple[str, str]:
        """Cross-attention: [slots, inner] -> [slots, inner], and its weights [slots, heads, source]"""

        def to_grid(by_head: str) -> str:
            """[slots * heads, size] -> [sources, heads, depth, size]"""
            return graph("Gather", by_head, "to_grid")

        def to_slots(grid: str) -> str:
            """[sources, heads, depth, size] -> [slots, heads, size]"""
            return graph("Gather", graph("Flatten", grid, axis=3), "to_slots")

        keys, values = (graph.input(f"{name}{number}", np.int8) for name in ("keys", "values"))
        key_scales, value_scales, value_means = (graph.input(f"{name}{number}") for name in CHANNEL_INPUTS)
        # Padding is one more channel, with no key offset and a score offset of 1.
        key_offsets = torch.cat([offsets.keys[number], torch.zeros_like(offsets.keys[number, :1])])
        score_offsets = torch.cat([offsets.scores, torch.ones(1)]).repeat(self.heads)
        pull = graph("Gemm", queries, self._by_head(key_offsets), score_offsets, transB=1)
        bias = graph("MatMul", graph("Reshape", pull, [0, self.heads, -1]), "marks_and_padding")
        scaled = graph("Mul", to_grid(graph("Reshape", queries, [-1, self.head_size])), key_scales)
        scores = to_slots(graph.times(scaled, keys, self._unit))  # a softmax ignores the keys' mean
        attention = graph("Softmax", graph("Add", scores, bias))
        # Weights too small for 8 bits fall to the mean value, which is about what they add up to.
        centred = graph.times(to_grid(graph("Flatten", attention, axis=2)), values, self._unit, signed=False)
        mixed = graph("Flatten", to_slots(graph("Add", graph("Mul", centred, value_scales), value_means)))
        marked = graph("Flatten", graph("MatMul", attention, "marks"))  # [slots, heads * channels]
        return graph("Gemm", marked, self._by_head(offsets.values[number]), mixed), attention

    def _by_head(self, offsets: Tensor) -> Tensor:
        """[channels, inner] -> [heads * channels, inner], with zeros outside each head's own columns"""
        return torch.block_diag(*offsets.chunk(self.heads, dim=1))
