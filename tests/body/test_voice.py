import os
import shutil
import subprocess
import sys
import wave

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from body import BadCommand, PartUnavailable
from body.voice import simulated
from body.voice.part import MAX_WAITING, speakable
from tests.support.processes import is_gone
from tests.support.waiting import until

needs_espeak = pytest.mark.skipif(not simulated.can_synthesize(), reason="espeak-ng or pyttsx3 is not installed")
needs_aplay = pytest.mark.skipif(not shutil.which("aplay"), reason="aplay (alsa-utils) is not installed")


@pytest.fixture
def no_espeak(monkeypatch):
    monkeypatch.setattr(simulated, "can_synthesize", lambda: False)


class Aplay:
    """A stand-in on PATH that keeps what it is given, and never finishes once told to `hang`."""

    def __init__(self, folder):
        self.folder = folder
        script = folder / "aplay"
        script.write_text(
            f'#!/bin/sh\ncd "{folder}"\necho "$@" > arguments\ncat > part && mv part heard.wav\n'
            "if [ -e hang ]; then echo $$ > part && mv part pid && exec sleep 600; fi\n"
        )
        script.chmod(0o755)

    def hang(self):
        (self.folder / "hang").touch()

    def pid(self):
        until((self.folder / "pid").exists)
        return int((self.folder / "pid").read_text())

    def seconds_heard(self, body, text):
        (self.folder / "heard.wav").unlink(missing_ok=True)
        assert body.speak(text).wait(60)
        until(lambda: not body.state().speaking)
        with wave.open(str(self.folder / "heard.wav")) as sound:
            assert any(sound.readframes(sound.getnframes()))
            return sound.getnframes() / sound.getframerate()


@pytest.fixture
def aplay(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return Aplay(tmp_path)


def test_utterances_take_turns_while_the_ring_pulses(no_espeak, body, clock):
    body.set_light("red")
    first, second = body.speak("Good morning to you"), body.speak("And goodbye")
    clock.settle()
    assert (first.wait(0), second.wait(0)) == (True, False)
    assert (body.state().speaking, body.state().last_spoken) == (True, first.text)
    assert set(body.state().ring) == {"#78c8ff"}
    clock.advance(10)
    assert (body.state().speaking, body.state().last_spoken) == (False, "And goodbye")
    assert set(body.state().ring) == {"#ff0000"}


def test_withdrawn_text_is_cut_short_or_never_said_and_the_rest_goes_on(no_espeak, body, clock):
    for text in ("first secret", "second secret", "Goodbye"):
        body.speak(text)
    clock.settle()
    body.withdraw_speech("second secret")
    body.withdraw_speech("first secret")
    clock.settle()
    assert (body.state().speaking, body.state().last_spoken) == (True, "Goodbye")
    body.withdraw_speech("Goodbye")
    assert body.state().last_spoken is None


def test_an_interruption_drops_what_was_playing_and_waiting(no_espeak, body, clock):
    body.speak("word " * 200)
    clock.settle()
    waiting = [body.speak("never said") for _ in range(MAX_WAITING)]
    with pytest.raises(BadCommand, match="waiting already"):
        body.speak("one too many")
    body.speak("Look out", interrupt=True)
    clock.settle()
    assert all(utterance.wait(0) for utterance in waiting)
    assert body.state().last_spoken == "Look out"
    body.hush()
    clock.settle()
    assert not body.state().speaking


def test_closing_leaves_nobody_waiting(no_espeak, body):
    utterances = [body.speak("word " * 200) for _ in range(3)]
    body.close()
    assert all(utterance.wait(0) for utterance in utterances)


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters() | st.sampled_from("\0\1\ud800")))
def test_espeak_never_gets_a_command_or_an_early_end(text):
    assert not {0, 1} & set(speakable(text + "word").encode())


@needs_espeak
def test_the_simulated_voice_really_synthesises(make_body, clock):
    body = make_body(voice={"voice": "no-such-voice"})
    with pytest.raises(PartUnavailable, match="espeak-ng --voices"):
        body.speak("hello").wait(60)
    assert "no-such-voice" in body.problems()[0]


@needs_espeak
def test_options_shell_and_markup_are_only_spoken(aplay, make_body):
    body = make_body(real=["voice"], clock=None, voice={"device": "plughw:CARD=Amp"})
    until(lambda: body.state().parts["voice"] == "ok")
    short = aplay.seconds_heard(body, "help")
    assert aplay.seconds_heard(body, "--help; $(reboot)") > short + 0.5
    assert short + 1 < aplay.seconds_heard(body, '<break time="60s"/> help') < 15
    assert aplay.seconds_heard(body, f"$(touch {aplay.folder}/ran)") > short
    assert aplay.seconds_heard(body, "help") == pytest.approx(short, abs=0.1)
    assert not (aplay.folder / "ran").exists()
    assert (aplay.folder / "arguments").read_text() == "-q -D plughw:CARD=Amp\n"


@needs_espeak
@needs_aplay
def test_the_real_aplay_plays_and_the_worker_exits_when_idle(make_body, workers_named):
    body = make_body(real=["voice"], clock=None, voice={"device": "null", "idle_seconds": 1})
    assert body.speak("hello").wait(60)
    until(lambda: not workers_named("voice"))
    assert (body.state().parts["voice"], body.state().last_spoken) == ("ok", "hello")


@needs_espeak
@needs_aplay
def test_a_missing_sound_card_is_found_at_the_start_and_at_each_try(make_body, clock):
    body = make_body(real=["voice"], voice={"device": "plughw:CARD=nope"})
    assert "aplay -L" in body.problems()[0]
    utterance = body.speak("hello")
    until(lambda: clock.advance(0.1) or not body.state().speaking)
    with pytest.raises(PartUnavailable, match="plughw:CARD=nope"):
        utterance.wait(60)


@needs_espeak
def test_hushing_and_overrunning_both_end_aplay(aplay, make_body, clock):
    body = make_body(real=["voice"])
    aplay.hang()
    body.speak("hello").wait(60)
    player = aplay.pid()
    body.hush()
    clock.settle()
    assert (is_gone(player), body.problems()) == (True, [])
    (aplay.folder / "pid").unlink()
    body.speak("hello").wait(60)
    player = aplay.pid()
    clock.advance(15)
    assert is_gone(player)
    assert "playback never ended" in body.problems()[0]


@needs_espeak
def test_aplay_does_not_outlive_a_killed_daemon(aplay):
    aplay.hang()
    code = "from body.voice.alsa import *; s = AlsaVoice(VoiceSettings()); s.prepare('hello'); s.play(); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as daemon:
        player = aplay.pid()
        assert not is_gone(player)
        daemon.kill()
    until(lambda: is_gone(player))
