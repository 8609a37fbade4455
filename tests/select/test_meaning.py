import pytest

from varifocal.runtime.linear import Precision
from varifocal.select import meaning
from varifocal.text.passage import Passage

FARM = (
    "The farm keeps ninety cows and sells their milk to a dairy. Its two tractors were bought in 2011. "
    "A storm tore the roof off the barn last autumn. Repairs cost 30,000 pounds, which the bank lent. "
    "The police were called when diesel was stolen. Children from the village school visit every spring."
)


def found(phrase, text=FARM):
    passage = Passage.of(text)
    return [passage.text[a:b] for a, b in meaning.find_by_meaning(passage, phrase, Precision.best("cpu"))]


@pytest.mark.parametrize(
    ("phrase", "word"),
    [("cattle", "cows"), ("cops", "police"), ("bad weather", "storm"), ("kids", "Children")],
)
def test_other_words_for_the_same_thing_are_found(phrase, word):
    assert word in found(phrase) and len(found(phrase)) <= 2


@pytest.mark.parametrize(
    "phrase", ["xyzzy", "qwrtp zzkx", "quantum physics", "opera", "2012", "the", "?!", "😀"]
)
def test_nonsense_numbers_and_other_subjects_match_nothing(phrase):
    assert found(phrase) == []


def test_nonsense_does_not_match_a_name_that_is_spelt_like_it():
    assert found("asdfgh", f"{FARM} Asghar said so. Asghar left.") == []


def test_a_synonym_is_found_everywhere_although_few_sentences_are_embedded(monkeypatch):
    monkeypatch.setattr(meaning, "_WORDS", 5)
    monkeypatch.setattr(meaning, "_SENTENCES", 2)
    assert found("cops", " ".join([FARM] * 20)) == ["police"] * 20


def test_a_text_without_words_matches_nothing():
    assert found("money", "12 34. 56!") == []


def test_a_topic_tells_the_senses_of_a_word_apart():
    passage = Passage.of("The bank lent them money for a house. We fished from the bank of the stream.")
    for topic, best in ((["bank", "loan", "interest"], 0), (["bank", "river", "boat"], 1)):
        weights = meaning.weigh_by_topic(passage, {0: 1.0, 1: 1.0}, topic, Precision.best("cpu"))
        assert max(weights, key=weights.get) == best
