"""The sentence encoder against the sentence-transformers library, on the same model, in turns.

python benchmarks/embedding_speed.py [--sentences 1000] [--rounds 3]
"""

from __future__ import annotations

import argparse
import random
import statistics
import timeit
from functools import partial

import torch
from sentence_transformers import SentenceTransformer

from varifocal.embed.encoder import DEFAULT, Encoder
from varifocal.readers.rows import read_json_lines
from varifocal.runtime.linear import Precision


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sentences", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    rows = read_json_lines("data/pairs/stsb_train.jsonl.xz")
    texts = random.Random(0).sample(sorted({row["a"] for _, row in rows}), args.sentences)

    library = SentenceTransformer(DEFAULT, device="cpu")
    engines = {
        "library": partial(library.encode, texts, convert_to_tensor=True, normalize_embeddings=True),
        "plain": partial(Encoder(Precision(torch.device("cpu")), DEFAULT).encode, texts),
        "int8": partial(Encoder(Precision.best("cpu"), DEFAULT).encode, texts),
    }
    vectors = {name: encode() for name, encode in engines.items()}
    rounds = [
        {name: timeit.timeit(encode, number=1) for name, encode in engines.items()}
        for _ in range(args.rounds)
    ]
    print(f"{len(texts)} sentences\n\n| Path | Times as fast | Least cosine |\n|---|--:|--:|")
    for name in ("plain", "int8"):
        ratio = statistics.median(times["library"] / times[name] for times in rounds)
        print(f"| {name} | {ratio:.2f} | {(vectors[name] * vectors['library']).sum(dim=1).min():.5f} |")


if __name__ == "__main__":
    main()
