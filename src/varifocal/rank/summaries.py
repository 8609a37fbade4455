"""From a drafted summary to one that can be shown: whole, supported sentences within the length bound."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from varifocal.text.document import Range, Span
from varifocal.text.facts import fact_keys, is_boilerplate, unsupported
from varifocal.text.guides import match_terms, supporting
from varifocal.text.options import Options
from varifocal.text.passage import Passage
from varifocal.text.results import Output
from varifocal.text.sentences import sentence_texts
from varifocal.text.steering import mentions
from varifocal.text.words import content_stems

_CLOSED = re.compile(r"[.!?]['\"”’)]*$")
#: News highlights leave out the full stop after a quotation, and so does a model trained on them.
_OPEN_QUOTE = re.compile(r"""((?<!\S)(['"])(?:[^\s'"]+ ){3,}[^\s'"]*[a-z]\2)(?= [A-Z])""")
#: A sentence repeats the earlier ones, or has left its source, when this share of its content words says so.
_REPEATED, _INVENTED, _PADDED = 0.8, 0.5, 0.3


class SummaryEditor:
    def __init__(self, source: Passage, options: Options, wanted: Sequence[Range] = ()) -> None:
        """`wanted` is where the document matches the user's focus."""
        self._source, self._options = source, options
        self._wanted = {
            stem for start, end in wanted for stem in content_stems(source.document.text[start:end])
        }
        # Shorter than the source, unless that is one sentence, which may be its own best summary.
        length = len(source.text.split())
        self._max_words = min(options.words or length, length - (len(source.sentences) > 1))
        self._terms: dict[Passage, list[set[str]]] = {}

    @cached_property
    def _keys(self) -> set[str]:
        return fact_keys(self._source.document.text)

    def edit(
        self, text: str, ended: bool, focus: tuple[Span, ...], window: Passage, guarded: bool
    ) -> Output | None:
        """None if nothing can be kept. Unless `guarded`, faults are flagged but left in."""
        sentences = sentence_texts(_OPEN_QUOTE.sub(r"\1.", text) if guarded else text)
        if not ended and len(sentences) > 1 and not _CLOSED.search(sentences[-1]):
            sentences.pop()
        if guarded:
            # The focus's own sentences stand in for a draft of which nothing is left.
            quoted = [_as_sentence(" ".join(span.text.split())) for span in focus if " " in span.text]
            sentences = self._bounded(self._sound(sentences, window)) or self._bounded(quoted)[:1]
        else:
            sentences = self._bounded(sentences)
        if not sentences:
            return None
        text = " ".join(sentences)
        evidence = tuple(self._evidence(sentence, window) for sentence in sentences)
        missing = unsupported(text, self._keys) if self._options.checks else []
        return Output(
            text,
            0.0,
            focus,
            evidence=evidence,
            section=window.document.section_at(evidence[0].start),
            page=window.document.page_at(evidence[0].start),
            checks={"passed": not missing, "unsupported": missing} if self._options.checks else {},
        )

    def _sound(self, sentences: Sequence[str], window: Passage) -> list[str]:
        kept: list[str] = []
        said: set[str] = set()
        # A steered window is short, so the model pads it, at times with words that stand elsewhere in the text.
        known, share = (fact_keys(window.text), _PADDED) if self._wanted else (self._keys, _INVENTED)
        for sentence in map(_as_sentence, sentences):
            stems = set(content_stems(sentence))
            if (
                not stems
                or len(stems & said) >= _REPEATED * len(stems)
                or mentions(sentence, self._options.avoid)
            ):
                continue
            if is_boilerplate(sentence) or ("\ufffd" in sentence and "\ufffd" not in window.text):
                continue
            invented = len(stems - known) > share * len(stems) or unsupported(sentence, self._keys)
            if not (self._options.checks and invented):
                kept.append(sentence)
                said |= stems
        return kept

    def _bounded(self, sentences: Sequence[str]) -> list[str]:
        """The first that fit, in their order. Those on the user's subject get their room first."""
        kept: list[str] = []
        for sentence in sorted(sentences, key=lambda each: self._wanted.isdisjoint(content_stems(each))):
            text = " ".join([*kept, sentence])
            if len(text.split()) <= self._max_words and len(text) <= len(self._source.text) + 1:
                kept.append(sentence)
            elif kept:
                break
        return sorted(kept, key=sentences.index)

    def _evidence(self, sentence: str, window: Passage) -> Span:
        if window not in self._terms:
            self._terms[window] = [
                match_terms(window.sentence(index)) for index in range(len(window.sentences))
            ]
        found = supporting(self._terms[window], sentence)
        return window.span(*window.sentences[found[0] if found else 0])


def _as_sentence(text: str) -> str:
    text = text[0].upper() + text[1:] if text[:2].islower() else text
    return text if _CLOSED.search(text) else text.rstrip(",;: ") + "."
