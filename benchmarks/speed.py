"""varifocal against CTranslate2 and transformers, in turns within one process.

    python benchmarks/speed.py questions|summaries [--rounds 3] [--batch 32]

All read the same texts with the same backbone and threads. The peers write five beams, each as long as
varifocal's outputs at K=5 are on average. Needs the `benchmarks` extra.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import timeit
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from speed_peers import PEERS, convert

FILES = {"questions": "data/questions/squad_dev.jsonl.xz", "summaries": "data/summaries/cnndm_valid.jsonl.xz"}
#: Tokens. Every engine reads these texts whole.
LENGTHS = {"questions": range(110, 141), "summaries": range(600, 901)}
_WINDOW_CHARS = 550
OURS = {
    "varifocal K=1": {"k": 1, "checks": False},
    "varifocal K=5": {"k": 5, "checks": False},
    "varifocal K=10": {"k": 10, "checks": False},
    "varifocal K=5 with checks": {"k": 5},
}
MAIN = "varifocal K=5"
Engine = Callable[[Sequence[dict], int], object]


def engine(name: str, task: str, model: str | None, backbone: str, threads: int) -> Engine:
    if name in PEERS:
        peer = PEERS[name](backbone, threads)
        return lambda rows, length: peer([row["prompt"] + row["text"] for row in rows], length)
    import varifocal

    function = varifocal.ask if task == "questions" else varifocal.summarize
    return lambda rows, _: list(function(rows, model=model, **OURS[name]))


def rows_for(task: str, model, count: int) -> list[dict]:
    from harness import sample

    documents = (each for each in sample(FILES[task], 1500) if model.length(each.text) in LENGTHS[task])
    documents = (each for each in documents if task == "summaries" or len(each.text) < _WINDOW_CHARS)
    by_text = {}
    for document in documents:
        prompt = model.settings.generator.prompt.replace("{answer}", document.options.get("answer", ""))
        by_text[document.text] = {
            "text": document.text,
            "prompt": prompt and prompt + " ",
            **document.options,
        }
    return list(by_text.values())[:count]


def cold_start(name: str, *arguments: object) -> tuple[float, float]:
    """Seconds to a new process's first outputs, and its peak memory in GB once it has run the batch too."""
    began = time.perf_counter()
    command = [sys.executable, __file__, "--child", json.dumps([name, *arguments])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        child.stdout.readline()
        return time.perf_counter() - began, float(child.stdout.read())


def child(
    name: str, task: str, model: str | None, backbone: str, threads: int, length: int, file: str
) -> None:
    if name.startswith("CTranslate2"):
        sys.modules["torch"] = sys.modules["transformers"] = None  # it would import them, only to convert
    rows, run = json.loads(Path(file).read_text()), engine(name, task, model, backbone, threads)
    run(rows[:1], length)
    print(flush=True)
    run(rows, length)
    print(int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**20)


def matrix_share(model, run: Callable[[], object], seconds: float) -> tuple[float, float]:
    """The machine's int8 GOP/s on one large product, and the share of that which the generator's layers average."""
    from unittest.mock import patch

    import numpy as np
    import torch

    from varifocal.runtime.architectures import load_encoder_decoder
    from varifocal.runtime.compiled.graph import Graph
    from varifocal.runtime.compiled.session import Call
    from varifocal.runtime.linear import Int8Linear
    from varifocal.runtime.weights import Weights

    graph = Graph()
    product = graph.linear(Int8Linear(torch.randn(2048, 2048), None), graph.input("inputs"))
    call = Call(graph.compile([graph("Identity", product, name="outputs")]))
    call.read("inputs", np.ones((256, 2048), np.float32))
    call.write("outputs", np.empty((256, 2048), np.float32))
    peak = 2 * 256 * 2048 * 2048 / min(timeit.repeat(call.run, number=1, repeat=50))

    def weights(stack) -> int:
        branches = (
            each for layer in stack.layers for each in (layer.attention, layer.cross, layer.feed_forward)
        )
        return sum(each.enter.integers.numel() + each.leave.integers.numel() for each in branches if each)

    parts = load_encoder_decoder(Weights(model.settings.generator.backbone, {}), model.precision)
    memory = sum(layer.memory.integers.numel() for layer in parts.decoder.layers)
    # An input's name and rank tell which graph it is for: the encoder, keys and values, or a step.
    per_token = {
        ("embedded", 3): weights(parts.encoder),
        ("states", 2): memory,
        ("embedded", 2): weights(parts.decoder) + parts.head.integers.numel(),
    }
    with patch.object(Call, "read", autospec=True, side_effect=Call.read) as read:
        run()
    inputs = (each.args[1:] for each in read.call_args_list)
    products = sum(
        per_token.get((name, array.ndim), 0) * array.size // model.generator.width
        for name, array in inputs
        if array.shape[-1] == model.generator.width
    )
    return peak / 1e9, 2 * products / seconds / peak


def spread(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f}–{max(values):.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=FILES)
    parser.add_argument("--model")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batch", type=int, default=32, help="documents in a batch")
    parser.add_argument("--singles", type=int, default=4, help="of them, those also run one at a time")
    args = parser.parse_args()

    import torch

    from varifocal.tasks.model import load_model

    model, threads = load_model(args.model, args.task, "cpu"), torch.get_num_threads()
    setup = args.task, args.model, model.settings.generator.backbone, threads
    convert(setup[2])
    rows = rows_for(args.task, model, args.batch)
    engines = {name: engine(name, *setup) for name in [*OURS, *PEERS]}
    # A length as a source counts the special tokens, and the peers write those too.
    prompt = model.length("") - 1 if model.settings.generator.prompt else 0
    lengths = [[model.length(output.text) - prompt for output in result] for result in engines[MAIN](rows, 0)]
    own_lengths = [round(statistics.mean(each)) for each in lengths]
    length = round(statistics.mean(own_lengths))
    for run in engines.values():
        run(rows[:1], 4)

    alone, together = defaultdict(list), defaultdict(list)
    for _ in range(args.rounds):
        for name, run in engines.items():
            began = time.perf_counter()
            for row, own_length in zip(rows[: args.singles], own_lengths, strict=False):
                run([row], own_length)
            middle = time.perf_counter()
            run(rows, length)
            alone[name].append((middle - began) / args.singles)
            together[name].append((time.perf_counter() - middle) / len(rows))

    file = Path("build", f"speed-rows-{os.getpid()}.json")
    file.write_text(json.dumps(rows))
    print(f"{len(rows)} texts, {length} tokens per output, {threads} threads, {args.rounds} rounds\n")
    print(
        "| Engine | One document, s | In a batch, s each | Cold start, s | Peak memory, GB |\n|---|---|---|---|---|"
    )
    for name in engines:
        seconds, memory = cold_start(name, *setup, length, str(file))
        print(f"| {name} | {spread(alone[name])} | {spread(together[name])} | {seconds:.1f} | {memory:.2f} |")
    file.unlink()

    print("\n| Ratio of times, by round | One document | In a batch |\n|---|---|---|")
    for first, second in [
        *((peer, MAIN) for peer in PEERS),
        (MAIN, "varifocal K=1"),
        (f"{MAIN} with checks", MAIN),
    ]:
        ratios = (
            [a / b for a, b in zip(times[first], times[second], strict=True)] for times in (alone, together)
        )
        print(f"| {first} over {second} | {' | '.join(map(spread, ratios))} |")
    if model.precision.int8:
        peak, share = matrix_share(
            model, lambda: engines[MAIN](rows, 0), statistics.median(together[MAIN]) * len(rows)
        )
        print(f"\nA batch at K=5 averages {share:.0%} of this machine's {peak:.0f} int8 GOP/s.")


if __name__ == "__main__":
    child(*json.loads(sys.argv[2])) if sys.argv[1:2] == ["--child"] else main()
