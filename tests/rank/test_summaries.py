from varifocal.rank.likeness import agreement, is_rewording
from varifocal.rank.summaries import SummaryEditor
from varifocal.text.options import Options
from varifocal.text.passage import Passage

SOURCE = Passage.of(
    "The library in Derwen reopened on Friday after a flood. Volunteers dried 4,000 books by hand. "
    "The roof will be replaced next year. A cafe has opened in the old reading room."
)
FIRST, SECOND = "The library in Derwen reopened.", "Volunteers dried 4,000 books."


def edit(text, ended=True, guarded=True, focus=(), **options):
    return SummaryEditor(SOURCE, Options(**options)).edit(text, ended, focus, SOURCE, guarded)


def test_each_sentence_points_to_its_support():
    assert [span.text[:10] for span in edit(f"{SECOND} {FIRST}").evidence] == ["Volunteers", "The librar"]


def test_invented_repeated_and_promotional_sentences_go():
    draft = f"{FIRST} Volunteers dried 9,000 books. Derwen library reopened. Click here for library books."
    assert edit(draft).text == FIRST


def test_a_baselines_invention_is_flagged_and_kept():
    output = edit("The library in Oslo reopened.", guarded=False)
    assert (output.text, output.checks) == (
        "The library in Oslo reopened.",
        {"passed": False, "unsupported": ["Oslo"]},
    )


def test_a_summary_ends_at_a_sentence_end():
    assert edit(f"{FIRST} Volunteers dried", ended=False).text == FIRST
    assert edit(f"{FIRST} {SECOND}", words=8).text == FIRST
    assert edit(FIRST, words=3) is None


def test_the_focus_stands_in_for_a_draft_with_nothing_sound():
    focus = SOURCE.span(*SOURCE.sentences[2])
    assert edit("Police in Oslo made 7 arrests.", focus=(focus,)).text == focus.text


def test_rewording_is_not_difference():
    assert is_rewording("When did the library reopen?", "The library reopened when?")
    assert not is_rewording("When did the library reopen?", "When did the flooded library reopen?")


def test_agreement_is_the_mean_dice_overlap_of_word_pairs():
    # "a b" and "a c" have three pairs each, counting their ends, and share one.
    assert agreement(["a b", "a b", "a c"])[2] == (1 / 3 + 1 / 3 + 1 - 1) / 2


def test_a_steered_summary_loses_what_its_window_does_not_say():
    editor, draft = SummaryEditor(SOURCE, Options(), [(4, 11)]), f"{FIRST} The library roof has a cafe."
    assert editor.edit(draft, True, (), SOURCE, True).text == draft
    assert editor.edit(draft, True, (), SOURCE.select([0, 1]), True).text == FIRST
