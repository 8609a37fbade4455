"""`Stack.encode` as one graph."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from varifocal.runtime.compiled.graph import Graph, Lookups
from varifocal.runtime.compiled.session import Call
from varifocal.runtime.stack import Stack


class CompiledEncoder:
    def __init__(self, stack: Stack) -> None:
        self.embeddings, self._lookups = stack.embeddings, Lookups(stack)
        graph = Graph()
        states = graph.norm(stack.first_norm, graph.input("embedded"))  # [rows, length, width]
        real = graph.input("real", np.int32)
        bias = "" if stack.distance_bias is None else graph.input("bias")
        for layer in stack.layers:
            parts = graph.split(graph.open(layer.attention, states), 3)
            mixed = graph("MultiHeadAttention", *parts, "", real, bias, num_heads=stack.heads, scale=1.0)
            states = graph.feed(layer, stack.activation, graph.close(layer.attention, states, mixed))
        self._session = graph.compile([graph("Identity", graph.norm(stack.last_norm, states), name="states")])

    def encode(self, ids: Tensor, real: Tensor, offsets: Tensor | None = None) -> Tensor:
        """ids and real (not padding) [rows, length] -> [rows, length, width]"""
        embedded, length = self._lookups.embed(ids.numpy()), ids.shape[1]
        if offsets is not None:
            embedded += offsets.numpy()
        call = Call(self._session)
        call.read("embedded", embedded)
        call.read("real", real.numpy().astype(np.int32))
        if self._lookups.distance_bias is not None:
            call.read("bias", self._lookups.position_bias(range(length), length))
        states = call.write("states", np.empty_like(embedded))
        call.run()
        return torch.from_numpy(states)
