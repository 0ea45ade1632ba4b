import pickle
import struct
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift import ModelError
from hamsift.model.counts import Counts, blocks_needed

KEYS = st.sets(st.integers(1, 40) | st.integers(1, 2**32 - 1), max_size=200)
LESSONS = st.lists(st.tuples(KEYS, st.booleans(), st.integers(0, 256)), max_size=8)


def vector(keys):
    return struct.pack(f"<2I{len(keys)}I", 1, len(keys), *keys)


def counted(lessons):
    counts = Counts()
    for keys, spam, weight in lessons:
        counts.add(vector(keys), spam, weight)
    return counts


def contents(blocks):
    return +Counter(
        {
            (key, bool(spam)): pair[spam]
            for block in blocks
            for key, *pair in struct.iter_unpack("<3I", block[4:])
            for spam in (0, 1)
        }
    )


@given(LESSONS, st.integers(0, 6))
def test_counts_are_the_weighted_sum(lessons, bits):
    expected = Counter()
    for keys, spam, weight in lessons:
        expected += {(key, spam): weight for key in keys}
    assert contents(counted(lessons).pack(bits)) == expected


@given(LESSONS)
def test_a_packed_removal_undoes_the_lessons(lessons):
    counts, change = counted(lessons), Counts()
    for keys, spam, weight in lessons:
        change.add(vector(keys), spam, weight, -1)
    counts.add_block(change.pack(0)[0])
    assert len(counts) == 0
    assert counts.totals == tuple(-total for total in change.totals)


@given(KEYS)
def test_a_message_needs_just_the_blocks_that_hold_its_tokens(keys):
    blocks = counted([(keys, True, 1)]).pack(5)
    assert blocks_needed(vector(keys), 5) == {n for n, block in enumerate(blocks) if block[4:]}


def test_a_large_table_grows_and_pickles():
    counts = counted([(range(start, start + 1000), True, 3) for start in range(1, 200_000, 500)])
    copy = pickle.loads(pickle.dumps(counts))
    assert (len(copy), copy.totals) == (200_500, counts.totals)
    assert contents(copy.pack(0)) == contents(counts.pack(3))


def test_any_flipped_bit_in_a_block_is_noticed():
    [block] = counted([({5, 6}, True, 3)]).pack(0)
    for bit in range(8 * len(block)):
        with pytest.raises(ModelError):
            Counts().add_block((int.from_bytes(block) ^ 1 << bit).to_bytes(len(block)))


@pytest.mark.parametrize("damaged", [b"", b"abc", vector([1, 2])[:-4], b"\xff" * 200])
def test_a_malformed_vector_is_refused(damaged):
    with pytest.raises(ModelError):
        Counts().add(damaged, True, 1)
