"""Affine layers in the best number format that the device has."""

from __future__ import annotations

import platform
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from varifocal.errors import VarifocalError

#: [rows, inputs] -> [rows, outputs]
Linear = Callable[[Tensor], Tensor]
ZERO_POINT = 128
_BLOCK, _TINY = 2**16, 1e-12


@dataclass(frozen=True)
class Precision:
    """Where and how a model computes."""

    device: torch.device
    dtype: torch.dtype = torch.float32
    int8: bool = False

    @classmethod
    def best(cls, device: str) -> Precision:
        try:
            place = torch.device(device.lower())
            torch.zeros(1, device=place).item()
        except (RuntimeError, AssertionError, ImportError):
            raise VarifocalError(f"the device '{device}' is not available here; try --device cpu") from None
        if place.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
            return cls(place, torch.bfloat16)
        has_int8 = platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
        return cls(place, int8=place.type == "cpu" and has_int8)

    @property
    def encoder_tokens(self) -> int:
        """Tokens to encode at once. On a CPU, more only spill out of its cache."""
        return 320 if self.device.type == "cpu" else 16_384

    @property
    def decoder_tokens(self) -> int:
        """Source tokens whose keys and values are held at once, which is most of a run's memory."""
        return 6_000 * (1 + self.int8) if self.device.type == "cpu" else 48_000

    def place(self, tensor: Tensor) -> Tensor:
        """A copy in this format, so that nothing keeps a weights file mapped."""
        return tensor.to(self.device, self.dtype, copy=True)

    def linear(self, weight: Tensor, bias: Tensor | None = None) -> Linear:
        if self.int8:
            return Int8Linear(weight, bias)
        weight, bias = self.place(weight), None if bias is None else self.place(bias)
        return lambda inputs: functional.linear(inputs, weight, bias)


class Int8Linear:
    """Weights scaled per output and inputs scaled per row, so that a row's result ignores its batch."""

    def __init__(self, weight: Tensor, bias: Tensor | None, limit: int | None = None) -> None:
        #: `scales` is what one unit of each output's integers is worth.
        self.integers, self.scales = _quantize(weight.detach().numpy(), limit or weight_limit())
        self.bias = None if bias is None else bias.clone()
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)
        self._rounding = torch.tensor(ZERO_POINT + 0.5)

    @cached_property
    def _packed(self) -> Tensor:
        """Made on first use, since a layer that is compiled never needs it."""
        packed = torch.ops.onednn.qlinear_prepack(self.integers, None)
        del self.integers
        return packed

    def __call__(self, inputs: Tensor) -> Tensor:
        largest = inputs.abs().amax(dim=1, keepdim=True).clamp_min_(_TINY)  # [rows, 1]
        # Unsigned inputs: oneDNN has no fast kernel for signed ones on most processors.
        scaled = inputs / largest
        torch.add(self._rounding, scaled, alpha=127, out=scaled)
        integers = scaled.int().to(torch.uint8)  # twice as fast as in one step
        outputs = torch.ops.onednn.qlinear_pointwise.default(
            integers, 1 / 127, ZERO_POINT, self._packed, self.scales, self._zero_points,
            None, 1.0, 0, torch.float32, "none", [], "",
        )  # fmt: skip
        outputs.mul_(largest)
        return outputs if self.bias is None else outputs.add_(self.bias)


def _quantize(weight: np.ndarray, limit: int) -> tuple[Tensor, Tensor]:
    """In small blocks: with a layer's worth of temporaries, glibc's heap can grow by the model's fp32 size."""
    integers, scales = np.empty(weight.shape, np.int8), np.empty(len(weight), np.float32)
    rows = max(1, _BLOCK // weight.shape[1])
    for block in (slice(start, start + rows) for start in range(0, len(weight), rows)):
        scales[block] = np.abs(weight[block]).max(axis=1, initial=_TINY) / limit
        integers[block] = np.rint(weight[block] / scales[block, None])
    return torch.from_numpy(integers), torch.from_numpy(scales)


@cache
def weight_limit() -> int:
    """127, or 63 where products are summed in 16 bits and would saturate (processors without VNNI)."""
    ones = torch.ones(64, 64)
    return 127 if torch.allclose(Int8Linear(ones, None, limit=127)(ones), ones * 64, rtol=1e-3) else 63
