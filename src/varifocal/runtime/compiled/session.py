"""Runs a graph on ONNX Runtime, with arrays that it reads and writes in place."""

from __future__ import annotations

import os
from collections.abc import Mapping

import numpy as np
import torch

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import: nothing is reported to anyone
import onnxruntime  # noqa: E402


class Session:
    def __init__(self, model: bytes, weights: Mapping[str, np.ndarray]) -> None:
        """`weights` are the model's external tensors. They are copied."""
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = torch.get_num_threads()
        # The graphs are written fused, and their shapes change on every call.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False
        # Idle threads would take the cores from the next session, or from PyTorch.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
        options.add_external_initializers(list(weights), values)
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Call:
    """A session's arguments, which stay bound from one run to the next."""

    def __init__(self, session: Session) -> None:
        self._session = session._session
        self._binding = self._session.io_binding()
        self._arrays: dict[str, np.ndarray] = {}  # the binding holds only their addresses

    def read(self, name: str, array: np.ndarray) -> None:
        self._binding.bind_input(*self._describe(name, np.ascontiguousarray(array)))

    def write(self, name: str, array: np.ndarray) -> np.ndarray:
        assert array.flags.c_contiguous
        self._binding.bind_output(*self._describe(name, array))
        return array

    def run(self) -> None:
        try:
            self._session.run_with_iobinding(self._binding)
        except RuntimeError as error:
            if "Failed to allocate" in str(error) or "bad_alloc" in str(error):
                raise MemoryError(str(error)) from None
            raise

    def _describe(self, name: str, array: np.ndarray) -> tuple:
        self._arrays[name] = array
        return name, "cpu", 0, array.dtype.type, array.shape, array.ctypes.data
