from hypothesis import given
from hypothesis import strategies as st

from memory.text import passages, words


@given(st.lists(st.sampled_from(["word", "Ende.", "\n\n", " ", "用户。", "x" * 900]), max_size=400).map(" ".join))
def test_passages_are_short_and_leave_nothing_out(text):
    parts = passages.split(text)
    assert all(part in text and len(part) <= passages.PASSAGE_CHARACTERS for part in parts)
    remaining = iter("".join(parts))
    assert all(character in remaining for character in "".join(text.split()))


@given(st.text())
def test_what_is_stored_holds_every_term_that_the_same_text_asks_for(text):
    assert set(words.query_terms(text)) <= set(words.terms(text))
    assert not any('"' in term or " " in term for term in words.terms(text))


@given(st.text(st.characters(max_codepoint=127)))
def test_plain_text_has_the_same_terms_beside_an_accented_word(text):
    assert words.terms(f"{text} café") == [*words.terms(text), "cafe"]
