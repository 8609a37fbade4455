"""The generator's likelihood, the selector's hard-EM loss and the proposer's loss, in one pass."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from varifocal.errors import VarifocalError
from varifocal.generate.base import make_marks
from varifocal.generate.fast import FastGenerator
from varifocal.generate.recurrent import build_generator, choose_words, load_glove
from varifocal.generate.recurrent.layers import full_precision
from varifocal.metrics.scores import score_sets
from varifocal.runtime.batching import pad_ids
from varifocal.runtime.linear import Precision
from varifocal.runtime.weights import under
from varifocal.select.experts import ExpertSelector
from varifocal.select.foci import pick
from varifocal.select.proposer import AnswerProposer
from varifocal.select.reading import pool
from varifocal.tasks.folder import StoredModel
from varifocal.tasks.job import Job
from varifocal.tasks.model import Model
from varifocal.text.document import Range
from varifocal.text.options import Options
from varifocal.text.questions import kind_of
from varifocal.training.generation.examples import Example, ExampleMaker
from varifocal.training.generation.frozen import FrozenStates
from varifocal.training.generation.recipe import GenerationRecipe
from varifocal.training.generation.rows import read_rows
from varifocal.training.objective import Objective, split_rows
from varifocal.training.recipe import TrainingSettings
from varifocal.training.report import announce

_PROPOSER_WEIGHT = 0.15
#: Conditioning vectors start at zero and must grow to the size of the states that they shift.
_CONDITIONING_RATE = 10
_VALIDATION_K, _VALIDATION_BATCH = 5, 64
_LENGTH_SAMPLE = 500
#: These have a row for each expert. `init` may have more or fewer, and gives the rows that both have.
_EXPERT_TABLES = (
    "selector.experts",
    "selector.prices",
    "generator.starts.weight",
    "generator.conditioning.starts",
)


@dataclass(frozen=True)
class Batch:
    examples: Sequence[Example]
    #: Whether it trains the mixture decoder.
    mixture: bool


class GenerationObjective(Objective):
    recipe_type = GenerationRecipe
    criterion = "oracle"

    def __init__(self, recipe: GenerationRecipe) -> None:
        super().__init__(recipe)
        self._recipe, settings = recipe, recipe.model
        self._rows, self._held_out = split_rows(
            recipe, lambda files: read_rows(files, settings.task), lambda row: row.document.text
        )
        self.sizes = [len(row.document.text) for row in self._rows]
        start = StoredModel.open(recipe.init, settings.task) if recipe.init else None
        self._words: Sequence[str] = ()
        #: With `frozen`, the generator's stored weights, which pass through unchanged.
        self._frozen = under("generator.", start.tensors) if start and recipe.frozen else {}
        self.generator: Any = self._new_generator(start)
        width = self.generator.width
        self.selector = ExpertSelector(width, settings.selector) if settings.selector.experts else None
        self.proposer = AnswerProposer(width) if settings.proposer else None
        if start:
            self._start_from(start)
        self._states = FrozenStates(self.generator, remember=recipe.training.epochs > 1)
        self._maker = ExampleMaker(recipe, self.generator.vocabulary)
        self._report_lengths()

    def prepare(self, indices: Sequence[int], seed: int) -> Batch:
        exposure, chance = self._recipe.exposure, random.Random(seed)
        if self._recipe.frozen:
            return Batch([self._fixed_example(index) for index in indices], mixture=False)
        crop = chance.random() < exposure.crop
        mixture = chance.random() < (exposure.mixture if self.selector else 1)
        examples = [self._maker.make(self._rows[i], crop, random.Random(f"{seed} {i}")) for i in indices]
        return Batch(examples, mixture and self._recipe.model.generator.mixture_experts > 0)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        examples = batch.examples
        sources, targets = [each.source for each in examples], [each.tokens for each in examples]
        if self._recipe.frozen:
            return self._head_losses(examples, self._states.pooled(examples))[0]
        states = self.generator.encode(sources)  # [examples, longest, width]
        losses: dict[str, Tensor] = {}
        foci: list[Sequence[Range]] = [()] * len(examples)
        if self.selector or self.proposer:
            with full_precision(states.device):
                losses, foci = self._head_losses(examples, pool(states, sources, [e.units for e in examples]))
        foci = [()] * len(examples) if batch.mixture else foci
        marks = make_marks(
            [(e.source, e.answer, f) for e, f in zip(examples, foci, strict=True)], states.device
        )
        experts = self._best_experts(examples, states, marks) if batch.mixture else None
        return {"generator": self.generator.loss(sources, states, marks, targets, experts).mean(), **losses}

    def rate(self, name: str, settings: TrainingSettings) -> float:
        if name.startswith("generator.conditioning."):
            return _CONDITIONING_RATE * settings.head_learning_rate
        is_head = not name.startswith("generator.") and self._recipe.model.generator.kind == "pretrained"
        return settings.head_learning_rate if is_head else settings.learning_rate

    def validate(self) -> dict[str, float]:
        """Through the same code that users run."""
        settings = self._recipe.model
        model = Model.assemble(self._stored(), Precision.best(str(next(self.parameters()).device)))
        options = Options(k=_VALIDATION_K, method=settings.own_method, checks=False)
        job = Job("ask" if settings.task == "questions" else "summarize", options)
        documents = [
            replace(
                row.document,
                options={n: v for n, v in row.document.options.items() if n.startswith("answer")},
            )
            for row in self._held_out
        ]
        outputs = [
            [output.text for output in result]
            for first in range(0, len(documents), _VALIDATION_BATCH)
            for result in job.run(documents[first : first + _VALIDATION_BATCH], model)
        ]
        references = [row.targets for row in self._held_out]
        if settings.task == "questions":
            scores = score_sets(outputs, references, "bleu", _VALIDATION_K, resamples=0)
        else:
            scores = score_sets(outputs, references, "rouge", _VALIDATION_K, resamples=0)
        return {name: getattr(scores, name) for name in ("top1", "oracle", "mean", "self_bleu", "pairwise")}

    def save(self, folder: Path) -> None:
        self._stored().save(folder)

    def _fixed_example(self, index: int) -> Example:
        """The same in every epoch. Rows of one text agree on hiding the answer, and then share an encoding."""
        row = self._rows[index]
        whole = self._maker.make(row, False, random.Random(row.document.text))
        may_crop = whole.answer is None or whole.source.answer is not None
        if may_crop and random.Random(index).random() < self._recipe.exposure.crop:
            return self._maker.make(row, True, random.Random(row.document.text))
        return whole

    def _head_losses(
        self, examples: Sequence[Example], pooled: Tensor
    ) -> tuple[dict[str, Tensor], list[Sequence[Range]]]:
        """pooled [examples, units, width]"""
        losses, foci = self._select(examples, pooled)
        if self.proposer:
            losses["proposer"] = _PROPOSER_WEIGHT * self._proposer_loss(examples, pooled)
        return losses, foci

    def _select(
        self, examples: Sequence[Example], pooled: Tensor
    ) -> tuple[dict[str, Tensor], list[Sequence[Range]]]:
        """The selector's loss, and the focus that the generator gets for each example."""
        if self.selector is None:
            return {}, [()] * len(examples)
        units = [each.units for each in examples]
        guides = pad_ids([each.guide for each in examples], pooled.device)[0].float()
        loss, logits = self.selector.hard_em_loss(pooled, units, [each.answer for each in examples], guides)
        foci: list[Sequence[Range]] = []
        for example, opinion in zip(examples, logits.cpu().numpy(), strict=True):
            if example.focus == "expert":
                foci.append(
                    [example.units[i] for i in pick(opinion[: len(example.units)], self.selector.settings)]
                )
            else:
                foci.append(list(compress(example.units, example.focus)))
        return {"selector": loss.mean()}, foci

    def _proposer_loss(self, examples: Sequence[Example], pooled: Tensor) -> Tensor:
        """On the examples whose answer the encoder did not see."""
        assert self.proposer
        rows = [row for row, example in enumerate(examples) if example.source.answer is None]
        if not rows:
            return pooled.new_zeros(())
        chosen = [examples[row] for row in rows]
        words = [each.units for each in chosen]
        pooled = pooled[rows, : max(map(len, words))]
        answers = [each.answer for each in chosen if each.answer]
        kinds = [kind_of(each.target) for each in chosen]
        return self.proposer.loss(pooled, [each.passage for each in chosen], words, answers, kinds)

    @torch.no_grad()
    def _best_experts(self, examples: Sequence[Example], states: Tensor, marks: Tensor) -> Tensor:
        """The mixture decoder's E-step: the start that makes each target likeliest, [examples]."""
        count = self._recipe.model.generator.mixture_experts
        experts = torch.arange(count, device=states.device).repeat_interleave(len(examples))
        sources, targets = (
            [each.source for each in examples] * count,
            [each.tokens for each in examples] * count,
        )
        # Without its cache, autocast cannot hand weights cast here, with no gradient, to the M-step.
        kind = states.device.type
        with torch.autocast(kind, torch.get_autocast_dtype(kind), torch.is_autocast_enabled(kind), False):
            losses = self.generator.eval().loss(
                sources, states.repeat(count, 1, 1), marks.repeat(count, 1, 1), targets, experts
            )
        self.generator.train(self.training)
        return losses.view(count, -1).argmin(dim=0)

    def _new_generator(self, start: StoredModel | None) -> Any:
        settings = self._recipe.model.generator
        if self._recipe.frozen:
            return FastGenerator(settings, self._frozen, Precision.best("cpu"))
        if settings.kind == "pretrained":
            from varifocal.generate.pretrained import PretrainedGenerator  # transformers is slow to import

            return PretrainedGenerator(settings)
        texts = dict.fromkeys(text for row in self._rows for text in (row.document.text, *row.targets))
        self._words = start.words if start else choose_words(texts, settings)
        generator = build_generator(settings, self._words)
        if self._recipe.glove:
            announce(f"GloVe has {load_glove(generator, self._recipe.glove)} of {len(self._words)} words")
        return generator

    def _tensors(self) -> dict[str, Tensor]:
        """What a model folder holds. They share memory with the parameters."""
        if self._recipe.frozen:
            own = self._frozen
        else:
            own = self.generator.state_dict() if self._words else self.generator.export()
        tensors = {f"generator.{name}": tensor for name, tensor in own.items()}
        for name, head in (("selector.", self.selector), ("proposer.", self.proposer)):
            tensors |= head.state_dict(prefix=name) if head else {}
        return tensors

    def _stored(self) -> StoredModel:
        return StoredModel(self._recipe.model, self._tensors(), self._words)

    def _start_from(self, start: StoredModel) -> None:
        parts = {name.partition(".")[0] for name in start.tensors}
        for name, tensor in self._tensors().items():
            if name.partition(".")[0] not in parts:  # a head that the earlier model lacked starts fresh
                continue
            earlier = start.tensors.get(name)
            if earlier is not None and name in _EXPERT_TABLES:
                tensor, earlier = tensor[: len(earlier)], earlier[: len(tensor)]
            if earlier is None or earlier.shape != tensor.shape:
                raise VarifocalError(
                    f"init: the model '{self._recipe.init}' has other settings ({name} differs)"
                )
            tensor.copy_(earlier)

    def _report_lengths(self) -> None:
        limits, vocabulary = self._recipe.model.generator, self.generator.vocabulary
        rows = self._rows[:: max(1, len(self._rows) // _LENGTH_SAMPLE)]
        sources = [vocabulary.source(row.document.text[: 20 * limits.max_source_tokens]) for row in rows]
        texts = np.mean([len(source.ids) > limits.max_source_tokens for source in sources])
        lengths = [len(vocabulary.target(r.targets[0], s)) for r, s in zip(rows, sources, strict=True)]
        targets = np.mean(np.array(lengths) >= limits.max_target_tokens)
        announce(f"{len(self._rows)} rows to train on, {len(self._held_out)} to validate on")
        if texts:
            kept = "the sentences around the answer" if rows[0].answer else "their opening"
            announce(
                f"about {texts:.1%} of the texts exceed model.generator.max_source_tokens; training reads {kept}"
            )
        if targets:
            announce(
                f"about {targets:.1%} of the targets exceed model.generator.max_target_tokens and are cut there"
            )
