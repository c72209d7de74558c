import numpy as np
import pytest

from memory.models.checksums import record_checksums
from memory.models.picture import LOGIT_SCALE, PictureEncoder
from memory.models.vocabulary import EVERYDAY, FINER, Vocabulary
from memory.pipeline.picture_tags import guess

GROUPS = {"bear": "animals", "teddy bear": "belongings", "desk": "desk", "laptop": "desk", "office": "places"}


@pytest.mark.parametrize(
    ("logits", "first"),
    [
        ({"office": 10, "desk": 10, "laptop": 9}, "laptop"),
        ({"desk": 10, "laptop": 6}, "desk"),
        ({"teddy bear": 10, "bear": 9.5}, "teddy bear"),
    ],
)
def test_the_first_tag_is_the_subject(logits, first):
    vocabulary = Vocabulary(list(GROUPS), list(GROUPS.values()), np.eye(len(GROUPS)))
    picture = np.array([[logits.get(word, 0) / LOGIT_SCALE for word in GROUPS]])
    assert guess(picture, vocabulary).tags[0] == first


def test_finer_words_are_for_tags_and_not_among_the_rivals_of_a_search(tmp_path):
    words = []
    for name in (EVERYDAY, FINER):
        vocabulary = Vocabulary.embed(lambda _: np.zeros(1), name)
        vocabulary.save(tmp_path, name)
        record_checksums(tmp_path)
        words += vocabulary.words
        assert PictureEncoder(tmp_path).tag_words.words == words
    assert len(set(words)) == len(words)
    assert PictureEncoder(tmp_path).vocabulary.words == words[: -len(vocabulary.words)]
