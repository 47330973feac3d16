from string import ascii_lowercase

import pytest

from stream.duplicates.hashing import hash_words
from tests.stream.duplicates.pages import VOCABULARY

ODD_WORDS = ["", "don't", "3.14", "é", "北京", "\U00020000", "😀", "\ud800", "x" * 5000]


def hashes(words):
    return hash_words(words).hashes.tolist()


def test_a_word_has_its_own_hash_wherever_it_stands():
    words = list(dict.fromkeys(ODD_WORDS + VOCABULARY[:300]))
    assert hashes(words) == [hashes([word])[0] for word in words]
    assert len(set(hashes(words))) == len(words)
    assert hashes([]) == []


def test_case_is_ignored_even_where_it_changes_a_word_s_length_or_last_letter():
    words = ["Lisbon", "ÉCOLE", "МОСКВА", "İzmir", "ΟΔΟΣ", "ΣΟΦΙΑ"]
    assert hashes(words) == hashes([word.lower() for word in words])


def test_words_are_marked_by_their_characters():
    words = hash_words(["12px", "a4", "москва", "北京", "שלום", ""])
    assert words.is_number.tolist() == [True, False, False, False, False, False]
    assert words.has_digit.tolist() == [True, True, False, False, False, False]
    assert words.is_caseless.tolist() == [False, False, False, True, True, False]


@pytest.mark.parametrize("shift", [0, 8, 16, 24])
def test_one_changed_letter_changes_every_byte_of_the_hash(shift):
    stems = list(dict.fromkeys(word.ljust(8, "x") for word in VOCABULARY[:500]))
    for at in range(8):
        one, *others = (
            hash_words([stem[:at] + letter + stem[at + 1 :] for stem in stems]).hashes >> shift & 255
            for letter in ascii_lowercase[:8]
        )
        assert max((one == other).mean() for other in others) < 0.04
