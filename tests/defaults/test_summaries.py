import random
import re

import varifocal
from varifocal.tasks.job import Job
from varifocal.text.document import Document
from varifocal.text.options import Options
from varifocal.text.sentences import sentence_texts


def test_summaries_differ_and_point_to_their_sources(viaduct, assert_spans):
    result = varifocal.summarize(viaduct, k=3)
    assert len({each.text for each in result}) == len({each.focus for each in result}) == 3
    assert_spans(result, viaduct)
    for summary in result:
        assert summary.text.endswith(".") and len(summary.text) < len(viaduct) and summary.checks["passed"]
        assert len(summary.evidence) == len(sentence_texts(summary.text))


def test_a_word_limit_keeps_whole_sentences(viaduct):
    result = varifocal.summarize(viaduct, k=2, words=20)
    assert len(result) == 2
    assert all(len(each.text.split()) <= 20 and each.text.endswith(".") for each in result)


def test_steering_changes_what_is_said(viaduct):
    (summary,) = varifocal.summarize(viaduct, k=1, focus="rising tides", avoid="1887")
    assert "tides" in summary.text and "1887" not in summary.text


def test_a_word_limit_spares_the_sentence_in_focus(viaduct):
    assert "footpath" in varifocal.summarize(viaduct, k=1, words=20, focus="footpath")[0].text.lower()


def test_the_end_of_a_long_text_is_read(logbook):
    assert any("trawler" in each.text for each in varifocal.summarize(logbook, k=2))


def test_a_long_document_gets_a_longer_summary_unless_steered_or_bounded(viaduct, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "varifocal.tasks.summarize.write",
        lambda _, briefs: [asked.append(each.min_tokens) or [] for each in briefs],
    )
    words = sorted(set(re.findall(r"\b[a-z]{4,}\b", viaduct)))
    chance = random.Random(0)
    lines = [
        "The {} of the {} is in a {} that has {} and {}.".format(*chance.sample(words, 5)) for _ in range(500)
    ]

    def least(sentences, **options):
        varifocal.summarize(" ".join(sentences), k=1, **options)
        return asked[-1]

    assert least(lines) > 1.5 * least(lines[:50])
    assert least(lines, focus=words[0]) <= least(lines[:50])
    assert least(lines, words=30) == 30


def test_a_transcript_without_punctuation():
    text = (
        "right so we are making flatbread first tip the flour into a bowl and add a spoon of salt then pour in "
        "warm water a little at a time until it holds together next knead it for five minutes and leave it under "
        "a damp cloth while the pan heats after that cut it into eight balls and roll each one as thin as you can "
        "because thick ones stay raw in the middle then cook them on a dry pan until brown spots appear and stack "
        "them in a towel so they stay soft if you have any left over they freeze well and take about a minute to "
        "warm through and you can brush them with butter and garlic just before they go on the table"
    )
    result = varifocal.summarize(text, k=2)
    assert result and all(0 < len(each.text) < len(text) for each in result)


def test_very_short_sentences_are_not_dropped():
    assert varifocal.summarize("Rain fell. Rivers rose. The bridge went. Nobody drowned.", k=1)


def test_attention_follows_the_words_that_were_written(viaduct):
    options = Options(k=1, words=20, focus="footpath", attention=True)
    ((summary,),) = Job("summarize", options).run([Document("d", viaduct)])
    start, end, _ = max(summary.attention, key=lambda word: word[2])
    assert any(span.start <= start < end <= span.end for span in summary.evidence)
