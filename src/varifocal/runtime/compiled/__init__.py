"""The int8 path as ONNX Runtime graphs, which spend far less than PyTorch on each small operation.

The graphs are built from a loaded `Stack`, so nothing is exported or stored. ONNX Runtime is imported only then.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from varifocal.runtime.linear import Linear
from varifocal.runtime.stack import Stack, TextEncoder
from varifocal.runtime.stepper import CachedStepper, MarkOffsets, Rows

if TYPE_CHECKING:
    from varifocal.runtime.compiled.stepper import CompiledStepper


def quickest_encoder(stack: Stack) -> TextEncoder:
    if not stack.precision.int8:
        return stack
    from varifocal.runtime.compiled.encoder import CompiledEncoder

    return CompiledEncoder(stack)


def quickest_decoder(
    stack: Stack, head: Linear, offsets: MarkOffsets
) -> Callable[[Rows], CachedStepper | CompiledStepper]:
    # ONNX Runtime's cached attention takes only heads whose size is a multiple of 8.
    if not stack.precision.int8 or offsets.keys.shape[2] // stack.heads % 8:
        return partial(CachedStepper, stack, head, offsets)
    from varifocal.runtime.compiled.decoder import CompiledDecoder
    from varifocal.runtime.compiled.stepper import CompiledStepper

    return partial(CompiledStepper, CompiledDecoder(stack, head, offsets))
