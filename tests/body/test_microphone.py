import io
import os
import subprocess
import sys
import wave

import numpy as np
import psutil
import pytest

from body import BadCommand, PartUnavailable
from body.body import RECORDING_MARK
from body.device import RETRY_SECONDS
from body.microphone import arecord
from body.microphone.part import CHUNK_SAMPLES, RATE, SILENCE
from body.part_settings import VoiceSettings
from body.voice.worker import VoiceWorker
from tests.support.processes import is_gone
from tests.support.sound import ALSA_CONFIG, needs_alsa, needs_espeak, samples, wav
from tests.support.waiting import until


def tone(hertz, seconds=1.0, rate=RATE, level=0.25):
    return level * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)


def recorded(body, chunks):
    with body.record() as recording:
        return b"".join(recording.read() for _ in range(chunks))


def recorders(process=None):
    return [child for child in psutil.Process(process).children() if child.name() == "arecord"]


@pytest.fixture
def card(tmp_path, monkeypatch):
    """The file that the real arecord reads as the device `room`."""
    (tmp_path / "alsa.conf").write_text(ALSA_CONFIG.format(folder=tmp_path))
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    (air := tmp_path / "air").write_bytes(samples(tone(440)))
    return air


@pytest.fixture
def real(make_body, card):
    def real(**settings):
        return make_body(real=["microphone"], microphone={"enabled": True, "device": "room"} | settings)

    return real


def test_a_real_body_has_no_microphone_until_the_owner_says_so(make_body):
    body = make_body(real=["microphone"])
    assert ("microphone" in body.state().parts, body.has_microphone, body.problems()) == (False, False, [])
    with pytest.raises(PartUnavailable, match=r"enabled = true under \[microphone\]"):
        body.record()


@needs_alsa
def test_a_usb_microphone_gives_its_samples_unchanged_and_is_closed_afterwards(real):
    body = real()
    assert body.state().parts["microphone"] == "ok"
    assert recorded(body, 8) == samples(tone(440))[: 16 * CHUNK_SAMPLES]
    assert recorders() == []
    assert body.sound_level(0.5).mean_db == pytest.approx(-15.1, abs=0.2)


@needs_alsa
def test_an_i2s_microphone_gives_its_left_channel_amplified_and_without_aliases(real, card):
    left = tone(1000, rate=48_000, level=0.001) + tone(12_000, rate=48_000, level=0.001)
    card.write_bytes((np.column_stack([left, tone(3000, rate=48_000)]) * 2**31).astype("<i4").tobytes())
    sound = np.frombuffer(recorded(real(driver="i2s", gain_db=40), 9), "<i2")[CHUNK_SAMPLES:] / 32768
    amplitude = {
        hertz: 2 * abs(np.fft.rfft(sound)[hertz * len(sound) // RATE]) / len(sound) for hertz in (1000, 3000, 4000)
    }
    assert amplitude == pytest.approx({1000: 0.1, 3000: 0, 4000: 0}, abs=0.002)


@needs_alsa
def test_a_missing_microphone_has_a_remedy_and_is_found_when_it_comes(real, card, clock):
    config = card.with_name("alsa.conf")
    plugged_in = config.read_text()
    config.write_text("")
    body = real()
    assert "arecord -L" in body.problems()[0]
    config.write_text(plugged_in)
    clock.advance(RETRY_SECONDS)
    assert body.problems() == []


@needs_alsa
def test_a_microphone_that_gives_nothing_is_given_up(real, card, monkeypatch):
    monkeypatch.setattr(arecord, "READ_DEADLINE_SECONDS", 0.2)
    card.unlink()
    os.mkfifo(card)
    assert "no sound came" in real().problems()[0]
    assert recorders() == []


def test_without_arecord_the_remedy_is_its_package(real, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "apt install alsa-utils" in real().problems()[0]


@needs_alsa
def test_privacy_ends_a_recording_at_once_and_allows_no_other(real):
    body = real()
    with body.record() as recording:
        recording.read()
        (recorder,) = recorders()
        body.set_private(True)
        with pytest.raises(PartUnavailable, match="Privacy"):
            recording.read()
        until(lambda: is_gone(recorder.pid))
    with pytest.raises(PartUnavailable, match="Privacy"):
        body.record()
    assert body.problems() == []


def test_a_body_that_starts_in_privacy_does_not_even_check_its_microphone(make_body, clock, monkeypatch):
    monkeypatch.setenv("PATH", "")
    body = make_body(real=["microphone"], microphone={"enabled": True}, start=False)
    body.set_private(True)
    body.start()
    clock.settle()
    assert body.state().parts["microphone"] == "ok"
    body.set_private(False)
    clock.settle()
    assert "arecord" in body.problems()[0]


@needs_alsa
def test_arecord_does_not_outlive_a_killed_daemon(card):
    code = "from body.microphone.arecord import *; s = ArecordStream(MicrophoneSettings(device='room')); s.read()"
    command = [sys.executable, "-c", f"{code}; print(flush=True); input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as daemon:
        daemon.stdout.readline()
        (recorder,) = recorders(daemon.pid)
        daemon.kill()
    until(lambda: is_gone(recorder.pid))


def test_the_ring_shows_a_recording_from_its_first_sample_even_in_quiet_hours(body):
    body.set_quiet(True)
    with body.record() as recording:
        recording.read()
        assert RECORDING_MARK in body.state().ring
    assert RECORDING_MARK not in body.state().ring


def test_a_posted_sound_is_heard_once_and_never_while_the_body_speaks(body, clock):
    sound = samples(tone(440))[: 2 * CHUNK_SAMPLES]
    assert body.sim.play(wav(tone(440))) == 1
    assert (recorded(body, 1), recorded(body, 1)) == (sound, SILENCE)
    body.sim.play(wav(tone(440)))
    body.speak("I am talking").wait(60)
    assert not any(recorded(body, 16))
    assert not body.wait_for_silence(0)
    clock.advance(5)
    assert body.wait_for_silence(0)
    for damaged in (b"", b"ID3 an mp3", b"RIFF\0\0\0\0WAVE", b"fLaC" + bytes(100)):
        with pytest.raises(BadCommand, match="WAV or FLAC"):
            body.sim.play(damaged)


def test_a_reply_goes_first_while_other_speech_waits_for_the_speaker(body, clock):
    with body.expecting_to_reply():
        waiting = body.speak("A reminder")
        clock.settle()
        assert not waiting.wait(0)
        body.speak("The reply", reply=True).wait(60)
    assert body.state().last_spoken == "The reply"
    body.hush_reply()
    waiting.wait(60)
    body.hush_reply()
    clock.settle()
    assert (body.state().last_spoken, body.state().speaking) == ("A reminder", True)


def test_in_quiet_hours_only_a_reply_is_spoken_and_softly(body):
    assert not body.speak("By day", reply=True).softly
    body.set_quiet(True)
    assert body.speak("By night", reply=True).softly
    with pytest.raises(PartUnavailable, match="quiet hours"):
        body.speak("Unasked")


@needs_espeak
def test_soft_speech_is_quieter():
    def loudness(softly):
        voice.prepare("Good night", softly)
        with wave.open(io.BytesIO(voice._recording.read_bytes())) as speech:
            return np.frombuffer(speech.readframes(10**6), "<i2").std()

    voice = VoiceWorker(VoiceSettings())
    assert loudness(True) < 0.4 * loudness(False)
