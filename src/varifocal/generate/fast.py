"""A pretrained generator for inference. `pretrained.py` is the plain form that trains it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from varifocal.generate.base import Source, SourceStepper
from varifocal.generate.conditioning import Conditioning
from varifocal.generate.subwords import Subwords
from varifocal.runtime.architectures import load_encoder_decoder
from varifocal.runtime.batching import pad_ids
from varifocal.runtime.compiled import quickest_decoder, quickest_encoder
from varifocal.runtime.linear import Precision
from varifocal.runtime.stepper import MarkOffsets, Rows
from varifocal.runtime.weights import Weights, under
from varifocal.settings import GeneratorSettings


class FastGenerator:
    def __init__(
        self, settings: GeneratorSettings, tensors: Mapping[str, Tensor], precision: Precision
    ) -> None:
        """`tensors` come from `PretrainedGenerator.export`; with none, this is the plain backbone."""
        self.vocabulary = Subwords(settings)
        weights = Weights(settings.backbone, under("backbone.", tensors))
        self.width: int = weights.config["d_model"]
        self._max_tokens, self._device = settings.max_target_tokens, precision.device
        model = load_encoder_decoder(weights, precision)
        self._conditioning = Conditioning(weights.config, settings).requires_grad_(False)
        if tensors:
            self._conditioning.load_state_dict(under("conditioning.", tensors))
        conditioning = self._conditioning.to(precision.device, precision.dtype)
        offsets = MarkOffsets(conditioning.keys, conditioning.values, conditioning.score_offsets)
        self._encoder = quickest_encoder(model.encoder)
        self._start = quickest_decoder(model.decoder, model.head, offsets)

    def encode(self, sources: Sequence[Source]) -> Tensor:
        ids, real = pad_ids([source.ids for source in sources], self._device)
        marked = any(source.answer for source in sources)
        return self._encoder.encode(
            ids, real, self._conditioning.encoder_offsets(sources) if marked else None
        )

    def start(
        self,
        sources: Sequence[Source],
        states: Tensor,
        owners: Sequence[int],
        marks: Tensor,
        experts: Tensor | None = None,
    ) -> SourceStepper:
        conditioning, marks = self._conditioning, marks.to(states.dtype)
        digests = [  # in blocks, since indexing copies a source's states for each of its rows
            conditioning.decoder_offsets(states[list(owners[first : first + 32])], marks[first : first + 32])
            for first in range(0, len(owners), 32)
        ]
        _, real = pad_ids([source.ids for source in sources], self._device)
        rows = Rows(
            states,
            real,
            owners,
            marks,
            input_offsets=torch.cat(digests),
            start_offsets=conditioning.start_offsets(experts, len(owners)),
            opening=self.vocabulary.opening,
            max_tokens=self._max_tokens,
        )
        return self._start(rows)
