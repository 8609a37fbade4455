"""The server's throughput with eight clients against one, and its memory over many requests.

    python benchmarks/server_load.py [--requests 32] [--rounds 3] [--memory-requests 1000]

Throughput is for five questions on one answer in a SQuAD sentence. Memory is followed over cheaper requests,
for one question each, all about different texts.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import psutil
from harness import sample

CLIENTS, _PARTS = 8, 5


def seconds_for(url: str, rows: Sequence[dict[str, Any]], clients: int) -> float:
    began = time.perf_counter()
    with httpx.Client(timeout=None, trust_env=False) as client, ThreadPoolExecutor(clients) as pool:
        replies = list(pool.map(lambda row: client.post(f"{url}/v1/ask", json=row).json(), rows))
    for row, reply in zip(rows, replies, strict=True):
        answers = [output["answer"] for output in reply.get("outputs", ())]
        if any(row["text"][each["start"] : each["end"]] != each["text"] for each in answers):
            sys.exit(f"request {row['id']} got another's result")
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--requests", type=int, default=32)
    parser.add_argument("--memory-requests", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    documents = sample("data/questions/zhou_dev.jsonl.xz", max(args.requests, args.memory_requests))
    rows = [{"id": each.id, "text": each.text, **each.options} for each in documents]

    command = [sys.executable, "-m", "varifocal", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://[\d.:]+", server.stderr.readline())[0]
            seconds_for(url, rows[-CLIENTS:], CLIENTS)  # loads the models
            for checks in [True, False] * args.rounds:
                timed = [row | {"checks": checks} for row in rows[: args.requests]]
                one, many = (seconds_for(url, timed, clients) for clients in (1, CLIENTS))
                print(f"checks {checks}: {one:.1f} s alone, {many:.1f} s at once, {one / many:.2f} times")
            size = args.memory_requests // _PARTS
            for part in range(_PARTS * bool(size)):
                cheap = [row | {"k": 1, "checks": False} for row in rows[part * size :][:size]]
                seconds_for(url, cheap, CLIENTS)
                memory = psutil.Process(server.pid).memory_info().rss / 2**20
                print(f"after {(part + 1) * size} more: {memory:.0f} MB", flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
