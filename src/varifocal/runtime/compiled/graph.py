"""Writes a `Stack`'s parts as ONNX operators."""

from __future__ import annotations

from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from torch import Tensor

from varifocal.runtime.compiled.session import Session
from varifocal.runtime.linear import ZERO_POINT, Int8Linear, Linear
from varifocal.runtime.stack import Activation, Layer, Norm, Stack, Sublayer

_RUNTIME_OWN = "com.microsoft"
_RUNTIME_OPERATORS = {"GroupQueryAttention", "MatMulIntegerToFloat", "MultiHeadAttention", "QuickGelu"}
_ACTIVATIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "gelu": ("Gelu", {}),
    "gelu_new": ("Gelu", {"approximate": "tanh"}),
    "relu": ("Relu", {}),
    "silu": ("QuickGelu", {"alpha": 1.0}),
}

#: The name of a value in the graph, or a constant.
Operand = str | Tensor | np.ndarray | np.generic | list[int]


class Graph:
    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._constants: list[TensorProto] = []
        self._weights: dict[str, np.ndarray] = {}
        self._quantized: dict[str, tuple[str, str]] = {}
        self._names = (f"_{number}" for number in count())

    def input(self, name: str, dtype: DTypeLike = np.float32) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, _element(dtype), None))
        return name

    def __call__(self, operator: str, *operands: Operand, name: str = "", **attributes: Any) -> str:
        return self.several([name], operator, *operands, **attributes)[0]

    def several(self, names: list[str], operator: str, *operands: Operand, **attributes: Any) -> list[str]:
        """An operator with several results. An empty name is made up."""
        inputs = [each if isinstance(each, str) else self._constant(np.asarray(each)) for each in operands]
        names = [name or next(self._names) for name in names]
        domain = _RUNTIME_OWN if operator in _RUNTIME_OPERATORS else None
        self._nodes.append(helper.make_node(operator, inputs, names, domain=domain, **attributes))
        return names

    def split(self, joined: str, parts: int) -> list[str]:
        return self.several([""] * parts, "Split", joined, axis=-1, num_outputs=parts)

    def compile(self, outputs: list[str]) -> Session:
        results = [ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self._nodes, "varifocal", self._inputs, results, self._constants)
        operators = [helper.make_opsetid("", 23), helper.make_opsetid(_RUNTIME_OWN, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=11)
        return Session(model.SerializeToString(), self._weights)

    def linear(self, layer: Linear, inputs: str) -> str:
        """As `Int8Linear` computes it. The layer gives up its weights."""
        assert isinstance(layer, Int8Linear)
        weights = self._weight(layer.integers.T.contiguous().numpy())
        del layer.integers
        outputs = self.times(inputs, weights, layer.scales)
        return outputs if layer.bias is None else self("Add", outputs, layer.bias)

    def times(self, rows: str, integers: str, scales: Operand, signed: bool = True) -> str:
        """A product with int8 `integers` times `scales`. Each row is rounded to 8 bits on a scale of its own."""
        step, zero = np.float32(1 / 127 if signed else 1 / 255), np.uint8(ZERO_POINT * signed)
        if rows not in self._quantized:
            largest = self("ReduceMax", self("Abs", rows) if signed else rows, [-1])
            # A row of zeros is divided by zero here, and whatever integers result are multiplied by zero below.
            self._quantized[rows] = self("QuantizeLinear", self("Div", rows, largest), step, zero), largest
        rounded, largest = self._quantized[rows]
        return self("Mul", self("MatMulIntegerToFloat", rounded, integers, step, scales, zero), largest)

    def norm(self, norm: Norm | None, states: str) -> str:
        if norm is None:
            return states
        if norm.bias is None:
            return self("RMSNormalization", states, norm.weight, epsilon=norm.epsilon)
        return self("LayerNormalization", states, norm.weight, norm.bias, epsilon=norm.epsilon)

    def open(self, sublayer: Sublayer, states: str) -> str:
        return self.linear(
            sublayer.enter, self.norm(sublayer.norm, states) if sublayer.norm_first else states
        )

    def close(self, sublayer: Sublayer, states: str, branch: str) -> str:
        states = self("Add", self.linear(sublayer.leave, branch), states)
        return states if sublayer.norm_first else self.norm(sublayer.norm, states)

    def feed(self, layer: Layer, activation: Activation, states: str) -> str:
        operator, attributes = _ACTIVATIONS[activation.name]
        wide = self.open(layer.feed_forward, states)
        if activation.gated:
            first, second = self.split(wide, 2)
            wide = self("Mul", self(operator, first, **attributes), second)
        else:
            wide = self(operator, wide, **attributes)
        return self.close(layer.feed_forward, states, wide)

    def _constant(self, array: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(array, next(self._names)))
        return self._constants[-1].name

    def _weight(self, array: np.ndarray) -> str:
        """Handed over beside the graph, which would hold several copies of it and at most 2 GB."""
        name = next(self._names)
        stub = TensorProto(name=name, data_type=_element(array.dtype), dims=array.shape)
        stub.data_location = TensorProto.EXTERNAL
        stub.external_data.add(key="location", value=name)
        self._constants.append(stub)
        self._weights[name] = array
        return name


def _element(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class Lookups:
    """What a `Stack` reads from tables, in NumPy: PyTorch's threads would spin on while a graph runs."""

    def __init__(self, stack: Stack) -> None:
        self._table, self._scale = stack.embeddings.numpy(), np.float32(stack.embedding_scale)
        self._positions = None if stack.positions is None else stack.positions.numpy()
        self.distance_bias = None if stack.distance_bias is None else stack.distance_bias.numpy()

    def embed(self, ids: np.ndarray, first_position: int = 0) -> np.ndarray:
        """[rows, length] -> [rows, length, width]"""
        states = self._table[ids] * self._scale
        if self._positions is not None:
            states += self._positions[first_position : first_position + ids.shape[1]]
        return states

    def position_bias(self, queries: range, keys: int) -> np.ndarray:
        """[1, heads, queries, keys]"""
        assert self.distance_bias is not None
        reach = self.distance_bias.shape[1] // 2
        distances = np.arange(keys) - np.array(queries)[:, None]
        return self.distance_bias.take(distances + reach, axis=1, mode="clip")[None]
