"""Synthesised speech goes through the real arecord, Silero and Whisper, and the answer through the real aplay."""

import json
from contextlib import closing

import numpy as np
import pytest

from tests.support.daemon import call
from tests.support.sound import RATE, Room, needs_alsa, needs_espeak, samples, spoken
from tests.support.waiting import until

pytest.importorskip("faster_whisper")
pytestmark = [needs_alsa, needs_espeak]
NOTE, QUESTION = "Remember that the passport is in the kitchen.", "Where is the passport?"


@pytest.fixture
def room(tmp_path):
    with closing(Room(tmp_path)) as room:
        yield room


def talk(daemon, room, sentence):
    room.tap_twice(daemon)
    room.say(spoken(sentence))
    room.wait_for_answer()
    return until(lambda: daemon.get("/api/body")["last_spoken"])


def recorders(daemon):
    return [child for child in daemon.children() if child.name() == "arecord"]


@pytest.mark.anyio
async def test_a_note_is_told_and_after_a_restart_and_an_unplugging_the_answer_is_spoken(
    make_daemon, room, speech_models_folder
):
    options = {"command": room.command, "ENGRAM_HEARING__LISTEN_TOOL": "true", **room.environment}
    daemon = room.start(make_daemon("--body", "sim", **options))
    assert "kitchen" in talk(daemon, room, NOTE)
    daemon.stop()
    piece = samples(spoken(NOTE))[RATE : RATE + 64]
    assert not [path for path in daemon.home.rglob("*") if path.is_file() and piece in path.read_bytes()]

    room.start(daemon)
    room.tap_twice(daemon)
    room.say(spoken("Remember that half a sentence")[: 3 * RATE // 2])
    room.unplug(recorders(daemon))
    until(lambda: "arecord -L" in daemon.get("/api/body")["parts"]["microphone"])
    room.plug_in()
    assert "kitchen" in talk(daemon, room, QUESTION)
    assert ([hit["source"] for hit in daemon.search(type="note")], daemon.get("/api/status")["problems"]) == (
        ["heard"],
        [],
    )

    async with daemon.client() as client:
        tools = (await client.list_tools()).tools
        assert len(tools) <= 22
        assert len(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])) <= 16_000
        room.clear()
        room.say(np.zeros(RATE))
        assert "Nobody spoke" in await call(client, "listen", seconds=0.3)
