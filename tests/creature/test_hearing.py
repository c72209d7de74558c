"""What starts and ends listening. The detector is real; Whisper is too, except where a test gives it a script."""

import threading
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from body import Body, BodySettings, PartUnavailable
from body.microphone.arecord import ArecordMicrophone
from body.part_settings import MicrophoneSettings
from body.parts import PARTS
from body.touch.recognizer import Touch
from creature import Creature
from creature.hearing import wake_word
from creature.hearing.listener import LISTENING
from creature.settings import CreatureSettings
from mcp_server.tools.body import body_tools
from memory import Draft, Memory, MemorySettings
from memory.models import transcriber
from tests.support.sound import ALSA_CONFIG, RATE, decoded, needs_alsa, needs_espeak, samples, spoken, wav
from tests.support.waiting import until

pytest.importorskip("faster_whisper")
pytestmark = needs_espeak
DOUBLE_TAP = Touch("double_tap", 0.4, 2, simulated=True)


@pytest.fixture
def make(tmp_path, speech_models_folder, monkeypatch):
    """A running creature. Its voice is a list, and with `script` its Whisper gives those sentences in turn."""

    def make(*script, models=speech_models_folder, **settings):
        chosen = MemorySettings(home=tmp_path / "home", models_folder=models, models={"fetch": False})
        memory = stack.enter_context(closing(Memory(chosen)))
        body = stack.enter_context(closing(Body(BodySettings(mode="sim", voice={"enabled": False}))))
        creature = stack.enter_context(closing(Creature(body, memory, CreatureSettings(**settings))))
        creature.said, creature.script = [], list(script)
        body.speak = lambda text, **_: creature.said.append(text)
        if script:
            monkeypatch.setattr(transcriber, "verify", lambda _: None)
            memory.transcriber.worker.call = lambda method, *_, **__: method == "load" or creature.script.pop(0)
        body.start()
        creature.start()
        return creature

    with ExitStack() as stack:
        yield make


def say(creature, sound="What time is it?"):
    """Past the decoder's worker, which takes a second to start."""
    sound = spoken(sound) if isinstance(sound, str) else sound
    creature.body.sim.drivers["microphone"].posted.append(wav(sound)[44:])


def is_listening(creature):
    return set(creature.body.state().ring) == {LISTENING.color}


def speech_problems(creature):
    return [problem for problem in creature.status()["problems"] if "peech" in problem or "Hearing" in problem]


def test_a_double_tap_listens_and_is_still_recorded(make):
    creature = make("What time is it?")
    creature.touch.handle(DOUBLE_TAP)
    until(lambda: is_listening(creature))
    say(creature)
    until(lambda: creature.said and not is_listening(creature))
    assert [event.description for event in creature.inbox.take()] == ["Touched: a double tap, two quick pats"]


@pytest.mark.parametrize("settings", [{"reflexes": {"wake_on": ["double_tap"]}}, {"hearing": {"double_tap": False}}])
def test_a_double_tap_with_another_job_does_not_listen(make, settings):
    creature = make("Unheard by the tap.", **settings)
    say(creature)
    creature.touch.handle(DOUBLE_TAP)
    assert not creature.listener._tapped
    assert creature.listener.listen(5)["text"] == "Unheard by the tap."


def test_after_a_question_back_it_listens_once_more(make):
    creature, heard = make("One.", "Two.", "Three."), []

    def answer(text, **_):
        heard.append(text)
        say(creature)
        return {"reply": "When?", "sources": [], "expects_answer": True}

    creature.commands.answer = answer
    say(creature)
    creature.touch.handle(DOUBLE_TAP)
    until(lambda: len(heard) == 2)
    assert (creature.listener.listen()["text"], heard) == ("Three.", ["One.", "Two."])


def test_listen_obeys_and_stores_nothing_and_noise_never_reaches_whisper(make):
    creature = make("Remember that the door is open.", "Invented.")
    say(creature)
    assert creature.listener.listen() == {"text": "Remember that the door is open.", "simulated": True}
    say(creature, np.random.default_rng(0).normal(0, 0.03, 3 * RATE))
    assert creature.listener.listen(4)["text"] is None
    assert (creature.script, creature.said, creature.memory.status()["counts"]) == (["Invented."], [], {})


def test_it_ends_at_the_limit_though_the_speaker_goes_on(make):
    creature, lengths = make("Unused.", hearing={"max_seconds": 2}), []
    creature.memory.transcriber.worker.call = lambda _, speech=b"", **__: lengths.append(len(speech) / 2 / RATE)
    say(creature, "one and two and three and four and five and six and seven and eight and nine and ten")
    creature.listener.listen()
    assert max(lengths) == pytest.approx(2, abs=0.1)


def test_privacy_drops_a_sentence_that_is_being_transcribed(make):
    creature = make("Unused.")
    creature.memory.transcriber.worker.call = lambda method, *_, **__: method == "load" or creature.privacy(True)
    say(creature)
    with pytest.raises(PartUnavailable, match="Privacy"):
        creature.listener.listen()


def test_background_work_waits_for_the_speaker(make):
    creature = make("Unused.")
    memory = creature.memory
    heavy = psutil.Process(memory._heavy.call("run", "os:getpid", deadline=60))
    with memory.transcriber.going_first():
        until(lambda: heavy.status() == psutil.STATUS_STOPPED)
        memory.records.add([Draft(description="Stored while somebody speaks")])
        memory.start()
        until(lambda: "embed" in memory._tasks._put_off)
        assert memory.status()["pending"] == 1
    until(lambda: memory.status()["pending"] == 0 and heavy.status() != psutil.STATUS_STOPPED)


def test_the_model_is_asked_for_only_once_somebody_speaks(make, tmp_path):
    creature = make(models=tmp_path / "none")
    assert (creature.listener.listen(0.1)["text"], speech_problems(creature)) == (None, [])
    say(creature)
    with pytest.raises(PartUnavailable, match="engram models"):
        creature.listener.listen()
    assert "Hearing waits" in speech_problems(creature)[0]
    say(creature)
    creature.touch.handle(DOUBLE_TAP)
    assert "can't understand" in until(lambda: creature.said)[0]


@pytest.mark.parametrize("asked_for", [False, True])
def test_a_missing_extra_is_a_problem_only_for_an_owner_who_wants_hearing(make, monkeypatch, asked_for):
    monkeypatch.setattr(transcriber, "can_transcribe", lambda: False)
    creature = make(hearing={"listen_tool": asked_for})
    with pytest.raises(PartUnavailable, match="`media` extra"):
        creature.listener.listen()
    assert len(speech_problems(creature)) == asked_for
    assert ("listen" in [tool.name for tool in body_tools(creature)]) == asked_for


def test_the_wake_word_starts_a_turn_and_gives_way_to_a_caller(make, data):
    pytest.importorskip("pymicro_wakeword")
    creature = make("What time is it?", hearing={"wake_word": "alexa"})
    until(lambda: LISTENING.color in creature.body.state().ring)
    assert creature.listener.listen(0.1)["text"] is None
    say(creature, np.concatenate([decoded(data / "speech/wake/alexa-0.flac"), spoken("What time is it?")]))
    until(lambda: creature.said)
    creature.privacy(True)
    until(lambda: LISTENING.color not in creature.body.state().ring)


def test_the_worker_starts_before_the_sentence_ends_and_exits_when_idle(make, monkeypatch):
    monkeypatch.setattr(transcriber, "IDLE_SECONDS", 0.5)
    creature = make()
    worker = creature.memory.transcriber.worker

    def listen():
        with suppress(PartUnavailable):
            creature.listener.listen(30)

    monkeypatch.setattr("body.microphone.simulated.SILENCE_AFTER_SECONDS", 0)
    say(creature, np.full(RATE // 10, 0.001))
    (listening := threading.Thread(target=listen)).start()
    until(lambda: worker.pid and is_listening(creature))
    creature.privacy(True)
    listening.join()
    until(lambda: not worker.pid)


@pytest.mark.parametrize(
    ("looped", "kept"),
    [(" Call Sam. Call Sam. Call", "Call Sam."), (" It is blue. It is big.", "It is blue. It is big."), (" ... ", "")],
)
def test_a_loop_is_cut_off(looped, kept):
    from workers.whisper import without_repeats

    assert without_repeats(looped) == kept


@needs_alsa
def test_fifty_turns_through_arecord_leave_it_hearing_and_leak_nothing(make, tmp_path, monkeypatch):
    """Whisper has a script until the last turn, since it takes half a second for each."""
    (tmp_path / "alsa.conf").write_text(ALSA_CONFIG.format(folder=tmp_path))
    (tmp_path / "air").write_bytes(samples(np.pad(spoken("What time is it?"), (0, 3 * RATE))))
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    monkeypatch.setattr("body.microphone.part.MAX_BACKLOG_SECONDS", 0.5)  # This card is never waited for.
    real = ArecordMicrophone(MicrophoneSettings(device="room"))
    monkeypatch.setitem(PARTS, "microphone", replace(PARTS["microphone"], simulated_driver=lambda _: real))
    creature, files = make(*["What time is it?"] * 50, hearing={"silence_seconds": 0.3}), []
    for turn in range(1, 51):
        creature.listener.double_tapped()
        until(lambda turn=turn: len(creature.said) == turn)
        files.append(psutil.Process().num_fds())
    assert files[-1] < files[0] + 10
    del creature.memory.transcriber.worker.call
    assert creature.listener.listen()["text"].lower().startswith("what time is it")


def test_a_wake_word_that_falls_behind_the_sound_says_so_until_it_has_caught_up(monkeypatch):
    listener, spent, cost = wake_word.WakeWord("alexa"), [], 1.0
    monkeypatch.setattr(listener, "_call", lambda *_: spent.append(cost))
    monkeypatch.setattr(wake_word, "time", SimpleNamespace(monotonic=lambda: sum(spent)))
    for cost, chunks, notices in ((1.0, 5, []), (1.0, 100, [wake_word.LATE]), (0.0, 400, [])):  # noqa: B007
        for _ in range(chunks):
            listener.hears(b"")
        assert listener.notices() == notices
