"""A task with its options and model: what the command, the API and corpus workers all run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from varifocal.errors import VarifocalError
from varifocal.tasks.request import Request
from varifocal.text.document import Document
from varifocal.text.options import Options
from varifocal.text.results import Result
from varifocal.text.steering import Steering

if TYPE_CHECKING:
    from varifocal.tasks.model import Model

Writer = Callable[[Sequence[Request]], list[Result]]
#: The last document that `refusal` analysed, since `run` usually comes next and analysis is linear in length.
_analysed: list[tuple[Job, Document, Request]] = []


@dataclass(frozen=True)
class Job:
    task: Literal["ask", "summarize"]
    options: Options
    model: str | None = None
    device: str = "cpu"

    def refusal(self, document: Document) -> str | None:
        """Why a document cannot be run. Needs no model."""
        try:
            _analysed[:] = [(self, document, self._request(document))]
        except VarifocalError as error:
            return str(error)
        return None

    def run(self, documents: Sequence[Document], model: Model | None = None) -> list[Result]:
        """One result per document, in order. Only trouble with the model itself raises."""
        results: dict[int, Result] = {}
        requests: dict[int, Request] = {}
        for place, document in enumerate(documents):
            try:
                requests[place] = self._request(document)
            except VarifocalError as error:
                results[place] = self._failure(document, str(error))
        _analysed.clear()
        if requests:
            write = self._writer(model)
            steered = [self._by_meaning(request) for request in requests.values()]
            results |= zip(requests, self._in_halves(write, steered), strict=True)
        return [results[place] for place in range(len(documents))]

    def load(self) -> None:
        """Load the model now rather than with the first document."""
        self._writer(None)

    def _request(self, document: Document) -> Request:
        for job, analysed, request in list(_analysed):
            if job is self and analysed is document:
                return request
        return Request.of(document, self.options, asks=self.task == "ask")

    def _by_meaning(self, request: Request) -> Request:
        passage, steering = request.passage, request.steering
        phrases = [target for target in request.options.focus if isinstance(target, str)]
        names_topic = self.task == "summarize" and len(phrases) > 1
        if steering.literal and not names_topic:
            return request
        from varifocal.runtime.linear import Precision
        from varifocal.select.meaning import find_by_meaning, weigh_by_topic

        precision = Precision.best(self.device)
        if not steering.literal:
            steering = Steering.of(passage, request.options, partial(find_by_meaning, precision=precision))
        if names_topic and steering.relevance:
            relevance = weigh_by_topic(passage, steering.relevance, phrases, precision)
            steering = replace(steering, relevance=relevance)
        return replace(request, steering=steering)

    def _writer(self, model: Model | None) -> Writer:
        from varifocal.tasks.ask import ask
        from varifocal.tasks.extract import extract, load_extractor
        from varifocal.tasks.model import load_model
        from varifocal.tasks.summarize import summarize

        if self.task == "summarize" and self.options.extractive:
            load_extractor(self.model, self.device)
            return partial(extract, model=self.model, device=self.device)
        model = model or load_model(
            self.model, "questions" if self.task == "ask" else "summaries", self.device
        )
        model.check_method(self.options.method)
        return partial(ask if self.task == "ask" else summarize, model)

    def _in_halves(self, write: Writer, requests: Sequence[Request]) -> list[Result]:
        """All at once if memory allows."""
        import torch

        from varifocal.runtime.stack import any_length_attention

        try:
            with torch.inference_mode(), any_length_attention():
                return write(requests)
        except (MemoryError, RuntimeError) as error:
            if not (
                isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate memory" in str(error)
            ):
                raise
        # Outside the handler, so that the failed batch's tensors are freed first.
        if len(requests) == 1:
            return [
                self._failure(requests[0].passage.document, "out of memory; try a smaller k or fewer beams")
            ]
        half = len(requests) // 2
        return self._in_halves(write, requests[:half]) + self._in_halves(write, requests[half:])

    def _failure(self, document: Document, error: str) -> Result:
        k = document.options.get("k")
        requested = k if type(k) is int and k > 0 else self.options.k
        return Result(document.id, requested, error=error, fields=document.fields)
