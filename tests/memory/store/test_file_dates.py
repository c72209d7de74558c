from datetime import UTC, datetime

import pytest

from memory import Changes
from memory.errors import BadInput
from tests.support.memory import upload

MAIL = b"From: a@example.org\nSubject: Hello\nMessage-ID: <1@example.org>\nDate: 4 Mar 2015 10:00 +0000\n\n"
MODIFIED = {"modified": str(datetime(2018, 5, 5, 12, tzinfo=UTC).timestamp())}
SIDECAR = MODIFIED | {"sidecar_timestamp": "2016-07-15T12:00:00Z", "sidecar_lat": 45.76, "sidecar_lon": 4.84}


def dated(memory, record):
    record = memory.records.get(record.id)
    return record.date_from, record.timestamp.year


def test_the_most_trusted_date_wins_and_the_record_says_which(open_memory):
    memory, name = open_memory(), "IMG-20170612-WA0004"
    records = [
        upload(memory, MAIL + b"one", SIDECAR, filename=name, timestamp="2014-06-01")[0],
        upload(memory, MAIL + b"two", SIDECAR, filename=name)[0],
        upload(memory, b"three", SIDECAR, filename=name)[0],
        upload(memory, b"four", MODIFIED, filename=name)[0],
        upload(memory, b"five", MODIFIED, filename="due 2099-01-01.txt")[0],
        upload(memory, b"six", {"modified": "315532800", "sidecar_timestamp": 0})[0],
    ]
    memory.catch_up()
    origins = ["given", "metadata", "sidecar", "name", "modified", "stored"]
    years = [*range(2014, 2019), memory.now().year]
    assert [dated(memory, record) for record in records] == list(zip(origins, years, strict=True))
    assert records[2].place == "Lyon, France"


def test_a_stored_file_keeps_its_date_and_a_correction_outlasts_the_reading(open_memory):
    memory = open_memory()
    note, mail = upload(memory, b"note", MODIFIED)[0], upload(memory, MAIL)[0]
    upload(memory, b"note", SIDECAR)
    memory.records.update(mail.id, Changes(timestamp="2001-06-01"))
    memory.catch_up()
    assert (dated(memory, note), dated(memory, mail)) == (("modified", 2018), ("given", 2001))


def test_a_date_ahead_in_a_document_does_not_count(open_memory):
    memory = open_memory()
    mails = [upload(memory, MAIL.replace(b"2015", year), MODIFIED)[0] for year in (b"2099", b"9999")]
    memory.catch_up()
    assert [dated(memory, mail) for mail in mails] == [("modified", 2018)] * 2


def test_a_sidecar_without_a_position_gives_none(open_memory):
    memory = open_memory()
    assert upload(memory, b"note", {"sidecar_lat": 0, "sidecar_lon": 0})[0].lat is None
    with pytest.raises(BadInput, match="go together"):
        upload(memory, b"note", {"sidecar_lat": 1})
