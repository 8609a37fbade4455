"""Summaries: fit the document to the model's window, pick foci, write, and tidy the drafts."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from varifocal.rank.likeness import repeats
from varifocal.rank.meaning import distinct_in_meaning
from varifocal.rank.summaries import SummaryEditor
from varifocal.select.foci import foci
from varifocal.select.reading import Reading
from varifocal.tasks.attention import with_attention
from varifocal.tasks.digests import windows
from varifocal.tasks.model import Model
from varifocal.tasks.request import Request
from varifocal.tasks.writing import Brief, Draft, Focus, draft_scores, is_guarded, write
from varifocal.text.results import Output, Result

_ATTEMPTS = 3
#: Logits added to a sentence that matches the user's focus, and for the best such match.
_MATCH, _BEST_MATCH = 2.0, 3.0
#: Logits for the first sentence of a text with headings, which names a subject that the rest takes for granted.
_REPORT_OPENING = 2.0
_WORDS_PER_FOCUS_SENTENCE = 16
#: A summary's least length grows with its document, up to this share of the generator's limit.
_CHARS_PER_SUMMARY_TOKEN, _LONGEST_MINIMUM = 250, 0.7
_STEERED_SENTENCES, _STEERED_SPREAD = 4, 0.3
#: Taken from the score of a summary that fails its check, and of one that covers only a part of the text.
_FAILED, _PARTIAL = 2.0, 1.0


@dataclass(eq=False)
class _View:
    """One window on a document, and the foci still to be tried in it."""

    reading: Reading
    foci: Iterator[Focus]
    drafts: list[Draft] = field(default_factory=list)


@dataclass(eq=False)
class _Digest:
    """One request's progress. The first view spans the whole document."""

    request: Request
    views: list[_View]
    editor: SummaryEditor
    #: The best so far, by the draft that each came from.
    outputs: dict[Draft, Output] = field(default_factory=dict)


def summarize(model: Model, requests: Sequence[Request]) -> list[Result]:
    digests = _digests(model, requests)
    active = [digest for digest in digests if digest.views]
    for attempt in range(_ATTEMPTS):
        briefs = [pair for digest in active for pair in _briefs(model, digest, attempt)]
        for (view, _), drafts in zip(briefs, write(model, [brief for _, brief in briefs]), strict=True):
            view.drafts += drafts
        for digest in active:
            digest.outputs = _outputs(model, digest)
        active = [
            each
            for each in active
            if len(each.outputs) < each.request.options.k and is_guarded(model, each.request.options)
        ]
        if not active:
            break
    return [_result(model, digest) for digest in digests]


def _digests(model: Model, requests: Sequence[Request]) -> list[_Digest]:
    shown = [(request, passage) for request in requests for passage in windows(model, request)]
    views: dict[Request, list[_View]] = {request: [] for request in requests}
    for (request, _), reading in zip(
        shown, model.read([(passage, None) for _, passage in shown]), strict=True
    ):
        views[request].append(_View(reading, _foci(model, request, reading)))
    return [
        _Digest(
            request, views[request], SummaryEditor(request.passage, request.options, request.steering.wanted)
        )
        for request in requests
    ]


def _foci(model: Model, request: Request, reading: Reading) -> Iterator[Focus]:
    assert model.selector
    settings, options = model.settings.selector, request.options
    units = reading.units(settings.unit)
    relevance = np.zeros(len(units))
    for index, weight in request.steering.relevance.items():
        span = request.passage.span(*request.passage.sentences[index])
        if located := reading.passage.locate(span.start, span.end):
            relevance[[located[0] <= start < located[1] for start, _ in units]] = weight
    bias = _MATCH * (relevance > 0) + _BEST_MATCH * relevance / (relevance.max() or 1)
    if settings.unit == "sentence":
        if request.passage.document.headings and not relevance.any():
            bias[0] += _REPORT_OPENING
        most = min(settings.max_units or len(units), math.ceil(len(units) / 2))
        if options.words:
            most = min(most, max(1, round(options.words / _WORDS_PER_FOCUS_SENTENCE)))
        # A steered focus is narrow, and moves on less, or later summaries would leave the user's subject.
        spread = settings.spread * (_STEERED_SPREAD if relevance.any() else 1)
        most = min(most, _STEERED_SENTENCES) if relevance.any() else most
        sizes = {"max_units": most, "min_units": max(1, min(settings.min_units, most))}
        settings = settings.model_copy(update={**sizes, "spread": spread})
        if 0 < np.count_nonzero(relevance) < 3:  # with so few matches, every summary should hold the best
            bias[relevance.argmax()] = np.inf
    probabilities = model.selector.propose([(reading, None)])[0]
    for focus in foci(
        probabilities, settings, options.diversity, options.seed, bias, is_guarded(model, options)
    ):
        yield tuple(units[index] for index in focus)


def _briefs(model: Model, digest: _Digest, attempt: int) -> Iterator[tuple[_View, Brief]]:
    options, views = digest.request.options, digest.views
    wanted = options.k - len(digest.outputs) + attempt
    if is_guarded(model, options) and options.k > 1:
        wanted += model.settings.decoding.spare
    for place, view in enumerate(views):
        count = len(range(place, wanted, len(views)))
        chosen = list(islice(view.foci, count)) if options.method == "selector" else []
        if chosen or (count and options.method != "selector"):
            yield (
                view,
                Brief(
                    view.reading,
                    options,
                    count,
                    chosen,
                    min_tokens=_shortest(model, digest.request, view.reading),
                    earlier=list(view.drafts),
                    attempt=attempt,
                ),
            )


def _shortest(model: Model, request: Request, reading: Reading) -> int:
    """Tokens. A long document gets more than a news brief, while a forced length would make a short text's invent."""
    read = len(reading.source.ids)
    wanted = min(model.settings.decoding.min_tokens, read // 8)
    if is_guarded(model, request.options) and not request.steering.relevance:
        room = int(_LONGEST_MINIMUM * model.settings.generator.max_target_tokens)
        wanted = max(wanted, min(len(request.passage.text) // _CHARS_PER_SUMMARY_TOKEN, room, read // 4))
    return min(wanted, request.options.words or wanted)


def _outputs(model: Model, digest: _Digest) -> dict[Draft, Output]:
    """The drafts so far, edited, best first, without near copies."""
    guarded = is_guarded(model, digest.request.options)
    edited = []
    for view in (view for view in digest.views if view.drafts):
        for draft, score in zip(view.drafts, draft_scores(model, view.drafts, comparable=True), strict=True):
            output = digest.editor.edit(
                draft.text, draft.hypothesis.ended, draft.focus_spans(), view.reading.passage, guarded
            )
            if output:
                score -= _FAILED * (not output.checks.get("passed", True)) + _PARTIAL * (
                    view is not digest.views[0]
                )
                edited.append((draft, replace(output, score=round(score, 4))))
    kept: dict[Draft, Output] = {}
    for draft, output in sorted(edited, key=lambda pair: -pair[1].score):
        if not any(repeats(output.text, other.text, guarded) for other in kept.values()):
            kept[draft] = output
    pairs, options = list(kept.items()), digest.request.options
    if guarded:
        places = distinct_in_meaning([output.text for _, output in pairs], model.precision, options.diversity)
        pairs = [pairs[place] for place in places]
    return dict(pairs[: options.k])


def _result(model: Model, digest: _Digest) -> Result:
    request, options = digest.request, digest.request.options
    notes = []
    if request.steering.relevance and options.method != "selector":
        notes.append(f"--method {options.method} ignores the focus")
    if not digest.views:
        shortfall = "every sentence holds something to avoid"
    elif options.words:
        shortfall = f"the text supports no more clearly different summaries within {options.words} words"
    else:
        shortfall = "the text supports no more clearly different summaries"
    outputs = with_attention(model, list(digest.outputs.values()), list(digest.outputs))
    return request.result(outputs, shortfall, notes)
