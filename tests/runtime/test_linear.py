import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.nn import functional

from varifocal.errors import VarifocalError
from varifocal.runtime.compiled.graph import Graph
from varifocal.runtime.compiled.session import Call
from varifocal.runtime.linear import Int8Linear, Precision

needs_int8 = pytest.mark.skipif(not Precision.best("cpu").int8, reason="needs oneDNN on x86")


def compiled_linear(weight, bias):
    graph = Graph()
    outputs = graph.linear(Int8Linear(weight, bias), graph.input("inputs"))
    call = Call(graph.compile([graph("Identity", outputs, name="outputs")]))

    def layer(batch):
        call.read("inputs", batch.numpy())
        found = call.write("outputs", np.empty((len(batch), len(weight)), np.float32))
        call.run()
        return torch.from_numpy(found)

    return layer


@pytest.fixture(params=[Int8Linear, compiled_linear])
def linear(request):
    return request.param


def worst_error(linear, rows, inputs, outputs, signs_only=False):
    """Of any row against fp32, relative to that row's size. Rows and outputs differ widely in scale."""
    torch.manual_seed(0)
    weight, batch = torch.randn(outputs, inputs), torch.randn(rows, inputs)
    if signs_only:  # every product is as large as it can be, which saturates 16-bit sums
        weight, batch = weight.sign(), batch.sign()
    scales = torch.logspace(-2, 2, outputs)
    weight, batch = weight * scales[:, None], batch * torch.logspace(-3, 3, rows)[:, None]
    found, expected = linear(weight, None)(batch) / scales, functional.linear(batch, weight) / scales
    return ((found - expected).norm(dim=1) / expected.norm(dim=1)).max().item()


@needs_int8
@pytest.mark.parametrize("shape", [(1, 64, 64), (7, 33, 101), (40, 768, 2100)])
def test_int8_is_near_fp32(linear, shape):
    assert 0 < worst_error(linear, *shape) < 0.025
    assert worst_error(linear, *shape, signs_only=True) < 1e-4


@needs_int8
def test_int8_does_not_saturate_on_a_processor_without_vnni():
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    result = subprocess.run(
        [sys.executable, __file__], env=environment, capture_output=True, text=True, check=True
    )
    usual, saturating = map(float, result.stdout.split())
    assert usual < 0.025 and saturating < 1e-4


@needs_int8
def test_a_row_ignores_its_batch_and_zeros_give_the_bias(linear):
    torch.manual_seed(0)
    weight, bias, batch = torch.randn(20, 48), torch.randn(20), torch.randn(5, 48)
    weight[3], batch[1], batch[2] = 0, 0, 1000 * batch[2]
    layer = linear(weight, bias)
    outputs = layer(batch)
    torch.testing.assert_close(outputs, torch.cat([layer(row[None]) for row in batch]))
    assert torch.equal(outputs[1], bias) and (outputs[:, 3] == bias[3]).all()


@needs_int8
def test_int8_reads_strided_inputs_and_changes_no_argument(linear):
    torch.manual_seed(0)
    weight, batch = torch.randn(20, 48), torch.randn(48, 5).T
    before = weight.clone(), batch.clone()
    layer = linear(weight, None)
    torch.testing.assert_close(layer(batch), layer(batch.contiguous()))
    assert torch.equal(weight, before[0]) and torch.equal(batch, before[1])


def test_a_graph_that_runs_out_of_memory_raises_memory_error():
    graph = Graph()
    huge = graph("Expand", np.float32(1), graph.input("shape", np.int64))
    call = Call(graph.compile([graph("ReduceSum", huge, name="sum")]))
    call.read("shape", np.array([2**55]))
    call.write("sum", np.empty(1, np.float32))
    with pytest.raises(MemoryError):
        call.run()


@pytest.mark.parametrize("device", ["cuda:99", "abacus", "meta", ""])
def test_an_unusable_device_is_named(device):
    with pytest.raises(VarifocalError, match=f"'{device}' is not available"):
        Precision.best(device)


if __name__ == "__main__":
    for signs in (False, True):
        print(max(worst_error(each, 40, 768, 300, signs) for each in (Int8Linear, compiled_linear)))
