"""Where a document speaks of something in other words than the user's."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from varifocal.embed.encoder import load_encoder
from varifocal.runtime.linear import Precision
from varifocal.text.document import Range
from varifocal.text.passage import Passage
from varifocal.text.words import STOP_WORDS, WORD, content_stems, stem

#: A sentence's match is the phrase's cosine with it plus that with its closest word; either alone is
#: often high by chance. The least match that counts rises with the logarithm of the number of sentences.
_MATCH, _PER_LOG_SENTENCE = 0.68, 0.03
#: How far behind the best sentence another may be.
_BEHIND = 0.2
#: A word this close to the phrase matches wherever it stands.
_SYNONYM = 0.75
#: The most that one of the phrase's own words can add: "nuclear" alone is not "nuclear weapons".
_OWN_WORD = 0.5
#: A word in this many pieces is rare. Two rare words seem alike to the model if they are spelt alike.
_RARE = 3
#: No more are embedded for a phrase, so a long document costs little more than a short one.
_WORDS, _SENTENCES = 400, 64
#: What a sentence's cosine with a topic is worth, beside 1 for the best match in words.
_TOPIC = 3.0


def find_by_meaning(passage: Passage, phrase: str, precision: Precision) -> list[Range]:
    """The closest word of each sentence that matches the phrase, in order; none if it is unrelated."""
    own = set(content_stems(phrase))
    places = _places(passage)
    # Numbers are all alike to the model, and 1999 does not mean 1994.
    if not places or not any(len(word) > 1 and word.isalpha() for word in own):
        return []
    encoder = load_encoder(precision)
    words, rare = list(places), set()
    if encoder.pieces([phrase])[0] >= _RARE * len(phrase.split()):
        pairs = zip(words, encoder.pieces(words), strict=True)
        rare = {word for word, pieces in pairs if pieces >= _RARE and stem(word) not in own}
        if not (words := [word for word in words if word not in rare]):
            return []
    if len(words) > _WORDS:
        glanced = encoder.glance(words) @ encoder.glance([phrase])[0]
        words = [words[place] for place in glanced.topk(_WORDS).indices.tolist()]
    target = encoder.encode([phrase])[0]

    def cosines(texts: Sequence[str]) -> list[float]:
        return (encoder.encode(texts) @ target).tolist()

    likeness = {
        word: min(cosine, _OWN_WORD) if len(own) > 1 and stem(word) in own else cosine
        for word, cosine in zip(words, cosines(words), strict=True)
    }
    closest: dict[int, tuple[float, Range]] = {}  # by sentence, the best first
    for word in sorted(words, key=likeness.__getitem__, reverse=True):
        for range_ in places[word]:
            closest.setdefault(passage.sentence_at(range_[0]), (likeness[word], range_))
    read = list(closest)[:_SENTENCES]
    wholes = cosines([_without(rare, passage.sentence(index)) for index in read])
    matches = {index: closest[index][0] + whole for index, whole in zip(read, wholes, strict=True)}
    least = max(
        _MATCH + _PER_LOG_SENTENCE * math.log(len(passage.sentences)), max(matches.values()) - _BEHIND
    )
    return sorted(
        range_
        for index, (cosine, range_) in closest.items()
        if cosine >= _SYNONYM or matches.get(index, 0.0) >= least
    )


def weigh_by_topic(
    passage: Passage, relevance: Mapping[int, float], phrases: Sequence[str], precision: Precision
) -> dict[int, float]:
    """Several phrases name one topic, which tells a sentence on it from one that uses a phrase in another sense."""
    encoder, best = load_encoder(precision), max(relevance.values())
    read = sorted(relevance, key=relevance.__getitem__, reverse=True)[:_SENTENCES]
    vectors = encoder.encode([", ".join(phrases), *map(passage.sentence, read)])
    cosines = dict(zip(read, (vectors[1:] @ vectors[0]).clamp(min=0).tolist(), strict=True))
    return {index: weight / best + _TOPIC * cosines.get(index, 0.0) for index, weight in relevance.items()}


def _without(words: set[str], text: str) -> str:
    return WORD.sub(lambda match: "" if match[0].lower() in words else match[0], text)


def _places(passage: Passage) -> dict[str, list[Range]]:
    """Where each content word stands."""
    places = defaultdict(list)
    for match in WORD.finditer(passage.text):
        if len(word := match[0].lower()) > 1 and word[0].isalpha() and word not in STOP_WORDS:
            places[word].append(match.span())
    return places
