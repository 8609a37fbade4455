"""One table of docs/tables.md: trains the models that it lacks, runs every method and prints Markdown.

    python benchmarks/paper_tables.py TABLE [--rows N] [--device cuda]

Models, outputs and scores are kept under build/paper, so a second run does only what is missing.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from harness import BATCH, sample
from paper_lines import VARIANTS, Line, lines, opening

from varifocal.metrics.scores import Scores, score_sets
from varifocal.settings import ModelTask
from varifocal.tasks.model import Model, load_model
from varifocal.text.document import Document

BUILD = Path("build/paper")
#: A small recipe trains all parts at once, and each variant goes on from there with these changes.
#: The variants of a full-size recipe start afresh, as the paper's do.
_SECOND_STAGE = {
    "questions-small": ["training.max_steps=100", "training.learning_rate=8e-4"],
    "summaries-small": [
        "training.max_steps=100",
        "training.learning_rate=1e-3",
        "data.train=data/summaries/cnndm_cased_train.jsonl.xz",
    ],
}


@dataclass(frozen=True)
class Table:
    name: str
    task: ModelTask
    data: str
    rows: int
    #: In recipes/paper; None for the default model.
    recipe: str | None = None
    #: Whether it has only the comparison at K=5.
    brief: bool = False

    def lines(self) -> list[Line]:
        return [line for line in lines(self.recipe is None) if line.k == 5 or not self.brief]

    def documents(self) -> list[Document]:
        """In a seeded order, so that a larger sample extends a smaller one."""
        documents = sample(f"data/{self.data}.jsonl.xz", None)
        return random.Random(0).sample(documents, len(documents))

    def file(self, line: Line) -> Path:
        return BUILD / self.name / (re.sub(r"\W+", "-", line.name.lower()) + ".jsonl")

    def known(self, line: Line) -> dict[str, list[str]]:
        """The outputs so far, by row."""
        text = self.file(line).read_text() if self.file(line).exists() else ""
        return {row["id"]: row["outputs"] for row in map(json.loads, text.splitlines())}

    def extend(self, line: Line, model: Model, documents: Sequence[Document]) -> None:
        if self.recipe and self.task == "summaries":
            documents = [opening(model, document) for document in documents]
        pairs = zip(documents, line.outputs(model, documents), strict=True)
        rows = "".join(json.dumps({"id": document.id, "outputs": texts}) + "\n" for document, texts in pairs)
        self.file(line).parent.mkdir(parents=True, exist_ok=True)
        with self.file(line).open("a") as file:
            file.write(rows)


TABLES = {
    table.name: table
    for table in (
        Table("nqg", "questions", "questions/zhou_test", 1024, "questions-small"),
        Table("nqg-reviews", "questions", "questions/shifts_amazon_train", 1024, "questions-small", True),
        Table("pointer", "summaries", "summaries/cnndm_test", 256, "summaries-small"),
        Table("questions", "questions", "questions/zhou_test", 256),
        Table("paragraphs", "questions", "questions/squad_dev", 128, brief=True),
        Table("summaries", "summaries", "summaries/cnndm_test", 256),
        Table("nqg-full", "questions", "questions/zhou_test", 8964, "questions"),
        Table("pointer-full", "summaries", "summaries/cnndm_test", 4385, "summaries"),
    )
}


def trained(recipe: str, name: str, changes: Sequence[str] = ()) -> Path:
    from varifocal.training.checkpoint import CHECKPOINT_FILE
    from varifocal.training.run import train

    folder = BUILD / f"{recipe}-{name}"
    if not folder.exists() or (folder / CHECKPOINT_FILE).exists():
        train(Path("recipes/paper", f"{recipe}.toml"), [*changes, f"output={folder}"])
    return folder


def model_for(table: Table, line: Line, device: str) -> Model:
    if table.recipe is None:
        return load_model(None, table.task, device)
    changes = VARIANTS[line.variant]
    if further := _SECOND_STAGE.get(table.recipe):
        start = trained(table.recipe, "joint")
        changes = [*changes, *further, f"init={start}", "seed=1", "training.warmup_steps=5"]
    return load_model(str(trained(table.recipe, line.variant, changes)), table.task, device)


def measure(table: Table, line: Line, documents: Sequence[Document], device: str) -> Scores:
    known = table.known(line)
    if missing := [document for document in documents if document.id not in known]:
        model = model_for(table, line, device)
        print(f"{line.name}: {len(missing)} rows to run", file=sys.stderr)
        for first in range(0, len(missing), BATCH):
            table.extend(line, model, missing[first : first + BATCH])
        known = table.known(line)
    references = [[document.fields["target"]] for document in documents]
    metric = "bleu" if table.task == "questions" else "rouge"
    return score_sets([known[document.id] for document in documents], references, metric, line.k)


def markdown(measured: Sequence[tuple[Line, Scores]]) -> str:
    def with_margin(scores: Scores, name: str) -> str:
        low, high = scores.intervals[name]
        return f"{getattr(scores, name):.1f} ±{(high - low) / 2:.1f}"

    is_rouge = measured[0][1].metric == "rouge"
    rows = [["Method", "K", "Top-1", "Oracle", "Pairwise", "Top-1 ROUGE-1 / L" if is_rouge else "Self-BLEU"]]
    rows.append(["---"] + ["--:"] * 5)
    for line, scores in measured:
        several = [with_margin(scores, "oracle"), f"{scores.pairwise:.1f}", f"{scores.self_bleu:.1f}"]
        cells = [line.title, str(line.k), with_margin(scores, "top1"), *(several if line.k > 1 else [""] * 3)]
        if is_rouge:
            cells[-1] = " / ".join(f"{scores.variants[name]['top1']:.1f}" for name in ("rouge1", "rougeL"))
        rows.append(cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("--rows", type=int, help="by default as many as docs/tables.md has")
    parser.add_argument(
        "--device", default="cpu", help="for generating; training takes a GPU if there is one"
    )
    arguments = parser.parse_args()
    table = TABLES[arguments.table]
    documents = table.documents()[: arguments.rows or table.rows]
    measured = [(line, measure(table, line, documents, arguments.device)) for line in table.lines()]
    record = [{"title": line.title, **asdict(scores)} for line, scores in measured]
    (BUILD / f"{table.name}.json").write_text(json.dumps(record, indent=1))
    print(f"{len(documents)} rows of {table.data}, {measured[0][1].signature.split('|')[0]}\n")
    print(markdown(measured))


if __name__ == "__main__":
    main()
