from hypothesis import given, settings
from hypothesis import strategies as st

from varifocal.runtime.slots import Slots


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.permutations([0, 0, 0, 1, 2, 2, 3]), st.data())
def test_the_copies_keep_every_row_with_its_past_and_its_source(owners, data):
    slots = Slots(owners, 4)
    pasts = [(row,) for row in range(len(owners))]
    stored, memory = list(pasts), list(range(4))
    for _ in range(4):
        rows = data.draw(st.lists(st.integers(0, len(pasts) - 1), min_size=1, max_size=len(pasts)))
        moves = slots.select(rows)
        for store, copies in ((stored, moves.slots), (memory, moves.sources)):
            for old, new in copies:
                store[new] = store[old]
        assert [stored[slot] for slot in slots.of_rows] == [pasts[row] for row in rows]
        pasts = [(*pasts[row], place) for place, row in enumerate(rows)]
        stored[: len(pasts)] = slots.by_slot(pasts)

        depth, cell_of, slot_in = slots.grid()
        for past, slot in zip(pasts, slots.of_rows, strict=True):
            assert memory[cell_of[slot] // depth] == owners[past[0]] and slot_in[cell_of[slot]] == slot


def test_dropping_a_row_copies_only_one():
    assert Slots([0] * 6, 1).select([0, 2, 3, 4, 5]).slots == [(5, 1)]
