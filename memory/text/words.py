"""Text as keyword terms: the same steps for what is stored and for what is asked."""

import re
import threading
import unicodedata
from typing import Any

import Stemmer

# Han, kana, Hangul and Thai run words together or glue endings on, so they are indexed by characters and pairs.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002fa1f"
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_INDIC}])+)")
_ASCII_WORD = re.compile("[a-z0-9]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i", "’": "'"})
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_CAMEL_CASE = re.compile(r"\b(?=[A-Za-z0-9]{0,63}?(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2}))[A-Za-z0-9]{4,64}(?![A-Za-z0-9])")
_NAME_PARTS = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]{2,}")
# Six digits or more in groups, but not a date.
_SPACED_NUMBER = re.compile(
    r"(?<![\d-])(?!\d{4}-\d\d-\d\d)(?=(?:\d\W{0,2}){6})\d{1,10}(?:(?:\) ?|[ ,/-])\d{2,10}){1,7}"
)
MAX_TERM = 64

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being both but by can could d did didn
    do does doesn doing don during each for from had has have having he her here hers herself him himself his how i
    if in into is isn it its itself just ll m me more most my myself no nor not of off on once only or other our ours
    out over own re s same she should so some such t than that the their theirs them then there these they this those
    through to too under until up us ve very was wasn we were what when where which while who whom whose why will with
    would you your yours""".split()  # noqa: SIM905
)

_local = threading.local()


def fold(text: str) -> str:
    """Without case, accents or compatibility forms."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def terms(text: str) -> list[str]:
    """Every term of a text to be stored, in order."""
    if text.isascii():  # The same result, three times as fast.
        return list(_stemmer().stemWords([word[:MAX_TERM] for word in _ASCII_WORD.findall(text.lower())]))
    found: list[str] = []
    for run, word in _WORD.findall(fold(text)):
        found.extend([*run, *_pairs(run)] if run else [_stem(word)])
    return found


def other_spellings(text: str) -> list[str]:
    """More terms for a text: the parts of `refreshAccessToken`, spaced digits as one number, and `ue` for `ü`."""
    found = [part for name in _CAMEL_CASE.findall(text) for part in _NAME_PARTS.findall(name)]
    found += ["".join(filter(str.isdigit, number)) for number in _SPACED_NUMBER.findall(text)]
    if not text.isascii():
        composed = re.findall(r"\w+", unicodedata.normalize("NFC", text).lower())
        found += [spelt for word in composed if (spelt := word.translate(_UMLAUTS)) != word]
    return list(dict.fromkeys(terms(" ".join(found))))


def joined_numbers(text: str) -> dict[str, str]:
    """For each group of digits in "0171 234 5678", the whole number."""
    groups = (re.findall(r"\d+", number) for number in _SPACED_NUMBER.findall(text))
    return {part: "".join(parts)[:MAX_TERM] for parts in groups for part in parts}


def query_terms(query: str) -> list[str]:
    """The distinct terms worth looking for. Stop words count only when there is nothing else."""
    content: list[str] = []
    common: list[str] = []
    for run, word in _WORD.findall(fold(query)):
        if run:
            content.extend(_pairs(run) or [run])
        else:
            (common if word in STOP_WORDS else content).append(_stem(word))
    return list(dict.fromkeys(content or common))


def telling_terms(text: str) -> set[str]:
    """The terms that are not stop words."""
    return set(terms(" ".join(run or word for run, word in _WORD.findall(fold(text)) if word not in STOP_WORDS)))


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _stem(word: str) -> str:
    return str(_stemmer().stemWord(word[:MAX_TERM]))


def _stemmer() -> Any:
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)  # Not safe to share between threads.
    return _local.stemmer
