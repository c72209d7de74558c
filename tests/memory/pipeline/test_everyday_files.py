"""Small files as people have them, each of a kind that was once misread: stored, read, and then searched for."""

from datetime import UTC, datetime

import pytest

from tests.support.memory import found, upload

PHRASES = {
    "invite.ics": ["orthodontist"],
    "letter.rtf": ["Kündigung"],
    "captions.vtt": ["the ferry leaves at dawn"],
    "scan-upside-down.pdf": ["marigold"],
    "right-to-left.pdf": ["موعد الطبيب"],
    "accent-overprint.pdf": ["Prüfung"],
    "formats.xlsx": ["$1,249.50", "15%", "02134"],
    "fraction.docx": ["1/2 cup"],
    "inbox.mbox": ["behind the woodpile", "minibus leaves from the observatory"],
    "town.json": ["Gräfenberg"],
    "card.vcf": ["Jörg Müller"],
}
MADE_HERE = {
    "town.json": b'{"note": "By bus to\\nGr\\u00e4fenberg"}',
    "card.vcf": b"BEGIN:VCARD\nVERSION:2.1\nFN;CHARSET=UTF-8;QUOTED-PRINTABLE:J=C3=B6rg M=C3=BCller\nEND:VCARD",
}
MARKUP = ("BEGIN:", "\\", "-->", "WEBVTT", "<", "=")


@pytest.fixture
def stored(data, open_memory):
    def stored(*names):
        memory = open_memory(timezone="Europe/London")
        contents = (MADE_HERE.get(name) or (data / "inputs" / name).read_bytes() for name in names)
        records = [upload(memory, content, filename=name)[0] for name, content in zip(names, contents, strict=True)]
        memory.catch_up()
        return memory, [memory.records.get(record.id) for record in records]

    return stored


def test_documents_are_stored_as_text_and_found_by_their_words(stored, subtests):
    memory, records = stored(*PHRASES)
    for (name, phrases), record in zip(PHRASES.items(), records, strict=True):
        with subtests.test(name):
            text = record.extracted_text
            assert ([phrase for phrase in phrases if phrase not in text], record.problem) == ([], None)
            assert [found(memory, phrase)[:1] for phrase in phrases] == [[record.id]] * len(phrases)
            assert [mark for mark in MARKUP if mark in text] == []


def test_pictures_and_recordings_get_their_own_dates_and_places(stored):
    names = ("IMG-20210612-WA0004.jpg", "dated-2019.pdf", "abroad-no-offset.jpg", "short-longitude.mov", "windsor.jpg")
    _, (named, dated, abroad, video, windsor) = stored(*names)
    assert (named.timestamp.date().isoformat(), named.date_from) == ("2021-06-12", "name")
    assert (dated.timestamp.date().isoformat(), dated.date_from) == ("2019-03-04", "metadata")
    assert abroad.timestamp == datetime(2023, 4, 10, tzinfo=UTC)
    assert (video.lat, video.lon, video.place) == (47.2184, -1.5536, "Nantes, France")
    assert windsor.place.endswith(", Canada")
