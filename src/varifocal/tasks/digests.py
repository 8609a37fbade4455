"""What a summary model reads of a document that is steered, or overflows its window."""

from __future__ import annotations

import math
from collections.abc import Sequence

from varifocal.select.discourse.extracts import Candidates
from varifocal.select.salience import leans_back, split_evenly
from varifocal.select.sections import section_openings
from varifocal.select.topics import split_topics
from varifocal.tasks.extract import load_extractor
from varifocal.tasks.model import Model
from varifocal.tasks.request import Request
from varifocal.text.passage import Passage

#: The share of the window that a long text's digest fills. More distracts the model, and costs time.
_FILL = 0.5
#: A steered summary draws on a sentence more than there are outputs, and on all that match nearly as well as the best.
_NEARLY = 0.9


def windows(model: Model, request: Request) -> list[Passage]:
    """The whole text or, if it overflows, a digest of it and then one of each topic."""
    passage, usable, relevance = request.passage, request.usable, request.steering.relevance
    settings = model.settings.generator
    limit = settings.max_source_tokens
    if not usable:
        return []
    if relevance and request.options.method == "selector":
        usable = _on_subject(request)
    if len(passage.text) < 8 * limit and model.length((whole := passage.select(usable)).text) <= limit:
        return [whole]
    if settings.max_sections:
        return [passage.select(section_openings(model.generator.vocabulary, passage, usable, settings))]
    sample = " ".join(passage.sentence(part[len(part) // 2]) for part in split_evenly(usable, 200))
    tokens_per_char = model.length(sample) / len(sample)

    def size(sentence: str) -> int:
        return math.ceil(len(sentence) * tokens_per_char) + 1

    total = sum(size(passage.sentence(index)) for index in usable)
    by_topic = request.options.method == "selector" and not relevance and total >= 2 * limit
    topics = split_topics(passage, usable, min(request.options.k - 1, total // limit)) if by_topic else []
    if len(topics) == 1:  # the first view leans to the opening, so a lone second one takes the other end
        topics = split_topics(passage, usable, 2)[1:]
    (logits,) = load_extractor(None, str(model.precision.device)).score([passage], shortlist=0)

    def digest(indices: Sequence[int]) -> Passage:
        budget = round(limit * min(1.0, max(_FILL, limit / total)))
        while True:  # sizes are estimates
            chosen = Candidates(passage, logits, indices, budget, relevance, size).best()
            shown = passage.select(chosen or [min(indices, key=lambda index: len(passage.sentence(index)))])
            if (excess := model.length(shown.text) - limit) <= 0 or len(chosen) <= 1:
                return shown
            budget -= min(excess + 4, budget // 2 + 1)

    return [digest(indices) for indices in (usable, *topics)]


def _on_subject(request: Request) -> list[int]:
    """The best matches of the user's focus, with the context they need. Given more, the model writes of that."""
    passage, relevance, k = request.passage, request.steering.relevance, request.options.k
    usable = set(request.usable)
    ranked = sorted(relevance, key=lambda index: (-relevance[index], index))
    good = sum(weight >= _NEARLY * relevance[ranked[0]] for weight in relevance.values())
    best = ranked[: max(good, k + 1)]
    chosen = {*best, *(index - 1 for index in best if leans_back(passage.sentence(index)))} & usable
    if (missing := k + 1 - len(chosen)) > 0:
        # What follows a sentence is likelier to be on its subject than what precedes it.
        nearest = sorted(usable - chosen, key=lambda index: min(abs(index - match - 0.25) for match in best))
        chosen.update(nearest[:missing])
    return sorted(chosen)
