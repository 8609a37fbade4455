"""A decoder as two graphs: one makes a source's keys and values, and one takes a step."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from varifocal.runtime.compiled.graph import Graph, Lookups
from varifocal.runtime.compiled.session import Session
from varifocal.runtime.linear import Linear
from varifocal.runtime.stack import Stack
from varifocal.runtime.stepper import MarkOffsets


class CompiledDecoder:
    """`CompiledStepper` binds the graphs' inputs and outputs, and notes their shapes."""

    def __init__(self, stack: Stack, head: Linear, offsets: MarkOffsets) -> None:
        self.layers, self.heads = len(stack.layers), stack.heads
        self.head_size = offsets.keys.shape[2] // stack.heads
        self.vocabulary, self.lookups = len(stack.embeddings), Lookups(stack)
        self.memory = self._memory_graph(stack)
        self.step = self._step_graph(stack, head, offsets)

    def _memory_graph(self, stack: Stack) -> Session:
        graph, outputs = Graph(), []
        states = graph.input("states")  # [sources, source, width]
        for number, layer in enumerate(stack.layers):
            assert layer.memory is not None
            keys, values = (
                graph("Reshape", part, [0, 0, self.heads, self.head_size])
                for part in graph.split(graph.linear(layer.memory, states), 2)
            )
            outputs.append(graph("Transpose", keys, perm=[0, 2, 3, 1], name=f"keys{number}"))
            outputs.append(graph("Transpose", values, perm=[0, 2, 1, 3], name=f"values{number}"))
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

        def times(by_head: str, shared: str) -> str:
            """[slots * heads, a] by each slot's source's [heads, a, b] -> [slots, heads, b]"""
            product = graph("MatMul", graph("Gather", by_head, "to_grid"), graph.input(shared))
            return graph("Gather", graph("Flatten", product, axis=3), "to_slots")

        # Padding is one more channel, with no key offset and a score offset of 1.
        key_offsets = torch.cat([offsets.keys[number], torch.zeros_like(offsets.keys[number, :1])])
        score_offsets = torch.cat([offsets.scores, torch.ones(1)]).repeat(self.heads)
        pull = graph("Gemm", queries, self._by_head(key_offsets), score_offsets, transB=1)
        bias = graph("MatMul", graph("Reshape", pull, [0, self.heads, -1]), "marks_and_padding")
        scores = times(graph("Reshape", queries, [-1, self.head_size]), f"keys{number}")
        attention = graph("Softmax", graph("Add", scores, bias))
        mixed = graph("Flatten", times(graph("Flatten", attention, axis=2), f"values{number}"))
        marked = graph("Flatten", graph("MatMul", attention, "marks"))  # [slots, heads * channels]
        return graph("Gemm", marked, self._by_head(offsets.values[number]), mixed), attention

    def _by_head(self, offsets: Tensor) -> Tensor:
        """[channels, inner] -> [heads * channels, inner], with zeros outside each head's own columns"""
        return torch.block_diag(*offsets.chunk(self.heads, dim=1))
