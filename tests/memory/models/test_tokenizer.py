import functools

from hypothesis import example, given, settings
from hypothesis import strategies as st

from memory.models.picture import TOKENS
from memory.models.runtime import Tokenizer, UnigramTokenizer


@functools.cache
def both(models_folder):
    return [kind(models_folder / "siglip" / "tokenizer.json", TOKENS) for kind in (UnigramTokenizer, Tokenizer)]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(text=st.text() | st.text("aeinrst ▁<>/.-É猫\n", max_size=300))
@example(text="A photo of Zoë's ukulele, on the DESK</s>beside <unk> 12½ mugs 🐈")
@example(text="internationalization " * 200)
@example(text="\ud83d")
def test_the_small_tokenizer_gives_the_ids_of_the_whole_one(models_folder, text):
    small, whole = both(models_folder)
    assert small.ids(text) == whole.ids(text)
