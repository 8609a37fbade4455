"""How much closer a summary steered to a NEWTS topic is to that topic's human summary than to the other's.

python benchmarks/steering.py [--articles N] [--extractive]
"""

from __future__ import annotations

import argparse
import random
import statistics
from collections import defaultdict

from rouge_score.rouge_scorer import RougeScorer

import varifocal
from varifocal.readers.rows import read_json_lines

FILE = "data/summaries/newts_dev.jsonl.xz"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--articles", type=int, help="a seeded sample; by default all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--extractive", action="store_true")
    parser.add_argument("--model")
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()

    by_article = defaultdict(list)
    for _, row in read_json_lines(FILE):
        by_article[row["text"]].append(row)
    pairs = [rows for rows in by_article.values() if len(rows) == 2]
    pairs = random.Random(args.seed).sample(pairs, args.articles or len(pairs))
    rows = [row for pair in pairs for row in pair]
    results = varifocal.summarize(rows, k=1, extractive=args.extractive, model=args.model, device=args.device)
    texts = [result[0].text if result else "" for result in results]

    scorer = RougeScorer(["rouge1"], use_stemmer=True)
    own, other = (
        [
            100 * scorer.score(rows[n ^ swap]["target"], text)["rouge1"].fmeasure
            for n, text in enumerate(texts)
        ]
        for swap in (0, 1)
    )
    margins = [(own[n] + own[n + 1] - other[n] - other[n + 1]) / 2 for n in range(0, len(rows), 2)]
    error = statistics.stdev(margins) / len(margins) ** 0.5
    print(f"ROUGE-1: own topic {statistics.mean(own):.1f}, other topic {statistics.mean(other):.1f}")
    print(f"margin {statistics.mean(margins):.1f} (standard error {error:.1f}, {len(pairs)} articles)")


if __name__ == "__main__":
    main()
