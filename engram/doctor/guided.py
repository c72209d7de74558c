"""Tries the parts one by one and asks what the owner saw, since most of them cannot tell whether they are wired."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from body import BodyError
from body.health import OK
from body.microphone.part import QUIETEST_DB
from body.parts import PARTS
from engram import config_file
from engram.client.errors import Failure
from engram.doctor.body_access import BodyAccess
from engram.doctor.findings import Finding

TOUCH_SECONDS = 15.0
POLL_SECONDS = 0.25
TRIAL_DEGREES = 15
SENTENCE = "Hello. If you can hear this, my voice works."

# For each part, what the owner may answer: the good answer first, then each symptom with its remedy.
ANSWERS = {
    "camera": {
        "It is sharp and upright": "",
        "It is upside down": "Add 180 to camera.rotation (0, 90, 180 or 270).",
        "It lies on its side": "Set camera.rotation to 90 or 270; it turns the picture clockwise.",
        "It is dark or blurred": "Peel the film off the lens, add light, and try a longer camera.settle_seconds.",
    },
    "tail": {
        "It turned to both sides and back": "",
        "It did not move": "Check the signal wire (by default to header pin 32), that the servo's supply is on, "
        "and that its ground is joined to the Pi's.",
        "It jerked or buzzed": "Feed the servo from its own 5 V supply with the capacitor, and free the tail of "
        'whatever it rubs on. tail.driver = "pwm" is smoother than "gpiozero".',
        "It spun round and round": "That is a continuous-rotation servo. Fit one that holds an angle, like an SG90.",
    },
    "ring": {
        "Every pixel is red": "",
        "It is dark": "Check that the data wire runs from header pin 19 through the level shifter to DI, not DO; "
        "that the ring's supply is on; and that its ground is joined to the Pi's.",
        "It is green": 'Swap the first two letters of ring.color_order: "rgb" for "grb".',
        "Only some pixels are red": "Set ring.pixels to the number on the ring.",
        "The pixels have different colours": 'The ring has a white channel: set ring.color_order = "grbw".',
        "It flickers or is white": "Fit the level shifter, shorten the data wire, and check that "
        "core_freq_min=500 is in /boot/firmware/config.txt.",
    },
    "climate": {
        "That is about right": "",
        "It is a few degrees too warm": "Move the sensor at least 10 cm from the Pi, and not above it.",
        "It is far off": "Check that it is a DHT22 (white) and not a DHT11 (blue). If it is, replace it.",
    },
    "voice": {
        "It spoke clearly": "",
        "It was silent": "Set voice.device to the speaker's name from `aplay -L`, such as plughw:CARD=MAX98357A. "
        "Check the amplifier's BCLK, LRC and DIN wires, to header pins 12, 35 and 40.",
        "It crackled": "Lower voice.volume, and check the speaker's two screws and the amplifier's 5 V wire.",
    },
}
NO_TOUCH = (
    "Check the pad's wire (by default to header pin 11), its 3.3 V and its ground. Keep your hand off it while "
    "the power comes on. If its own light comes on at a touch, the fault is in the signal wire."
)
METER_READINGS, METER_SECONDS, METER_WIDTH, METER_FLOOR_DB = 12, 0.3, 40, -70
# Whisper copes with a wide range. Outside this one, words are lost.
TOO_QUIET_DB, GOOD_DB, CLIPPING_DB = -45, -25, -0.5
MIN_RISE_DB = 6
NO_SOUND = (
    "Check that microphone.device is its name from `arecord -L`, and that `alsamixer` does not show it muted. For an "
    "I2S microphone, check the wire from SD to header pin 38, its 3.3 V, and that L/R goes to ground."
)
STEP_DEGREES = 5
# The search for a limit starts near the rest angle, since the current limit may make the tail hit something.
FIRST_REACH_DEGREES = 20
CALIBRATION_HELP = (
    f"Type + or - to turn it by {STEP_DEGREES} degrees (+++ for three steps), or type an angle. Enter alone keeps "
    "where it is.\nIf it touches anything or buzzes, turn it back."
)


def guide(access: BodyAccess | None, parts: Sequence[str], home: Path | None) -> Iterator[Finding]:
    state = access.state() if access else None
    if not access or not state or not state["present"] or state["simulated"]:
        yield Finding("guided", "note", "There is no real body here to try.", "Run this on the Pi, or pointed at it.")
        return
    for part in parts or [part for part in PARTS if part in state["parts"]]:
        if part not in state["parts"]:
            remedy = f"Run `engram config set {part}.enabled true`, and restart the daemon."
            yield Finding(part, "note", f"The {PARTS[part].title} has not been switched on.", remedy)
        elif part not in TRIALS:
            yield Finding(part, "note", f"The {PARTS[part].title} has no guided trial.")
        # Only a picture shows that a camera has recovered, and only speech that a voice has.
        elif state["parts"][part] == OK or (parts and part in ("camera", "voice", "microphone")):
            yield from try_part(access, part, home)
        else:
            yield Finding(part, "note", f"The {PARTS[part].title} was not tried, for the reason above.")


def try_part(access: BodyAccess, part: str, home: Path | None) -> Iterator[Finding]:
    if not click.confirm(f"\nTry the {PARTS[part].title}?", default=True, err=True):
        yield Finding(part, "note", f"The {PARTS[part].title} was skipped.")
        return
    try:
        yield (found := TRIALS[part](access))
        if part == "tail" and found.level == "ok" and click.confirm("Calibrate it?", default=True, err=True):
            yield calibrate(access, home)
    except (Failure, BodyError) as error:
        cause, _, remedy = str(error).partition("; ")
        remedy = remedy[:1].upper() + remedy[1:] or "Put that right and try again."
        yield Finding(part, "fault", cause.rstrip(".") + ".", remedy)


def _ask(part: str, question: str) -> Finding:
    answers = list(ANSWERS[part].items())
    menu = "".join(f"  {number}  {answer}\n" for number, (answer, _) in enumerate(answers, 1))
    answer, remedy = answers[
        click.prompt(f"{question}\n{menu}Number", type=click.IntRange(1, len(answers)), err=True) - 1
    ]
    return Finding(part, "fault" if remedy else "ok", f"Tried, and you answered: {answer}.", remedy)


def _camera(access: BodyAccess) -> Finding:
    with tempfile.TemporaryDirectory(prefix="engram-doctor-") as folder:
        (path := Path(folder) / "picture.jpg").write_bytes(access.picture())
        return _ask("camera", f"Open {path}, or copy it with scp. It is there until you answer. How does it look?")


def _tail(access: BodyAccess) -> Finding:
    rest = turn(access, None)
    for angle in (
        max(rest["min_angle"], rest["angle"] - TRIAL_DEGREES),
        min(rest["max_angle"], rest["angle"] + TRIAL_DEGREES),
        None,
    ):
        turn(access, angle)
    return _ask("tail", "What did the tail do?")


def _ring(access: BodyAccess) -> Finding:
    before = access.state()["mood"]
    access.light("red")
    try:
        return _ask("ring", "What does the ring show?")
    finally:
        access.mood("off" if before == "custom" else before)


def _touch(access: BodyAccess) -> Finding:
    before, deadline = access.state()["last_touch"], time.monotonic() + TOUCH_SECONDS
    click.echo("Tap the pad now.", err=True)
    while time.monotonic() < deadline:
        if access.state()["last_touch"] != before:
            return Finding("touch", "ok", "Tried, and it felt the touch.")
        time.sleep(POLL_SECONDS)
    return Finding("touch", "fault", f"Tried, and it felt nothing in {TOUCH_SECONDS:g} s.", NO_TOUCH)


def _climate(access: BodyAccess) -> Finding:
    if not (reading := access.state()["climate"]):
        return Finding("climate", "fault", "It has no fresh reading.", "Run `engram doctor` again for the reason.")
    return _ask("climate", f"It reads {reading['temperature_c']:.1f} °C and {reading['humidity_pct']:.0f}% humidity.")


def _voice(access: BodyAccess) -> Finding:
    access.say(SENTENCE)
    return _ask("voice", "What did you hear?")


def _microphone(access: BodyAccess) -> Finding:
    click.echo("Say a few words from where you usually are, with a pause between them.", err=True)
    levels = []
    for _ in range(METER_READINGS):
        levels.append(level := access.sound_level(METER_SECONDS))
        bar = "#" * round(METER_WIDTH * max(0, 1 - level["mean_db"] / METER_FLOOR_DB))
        click.echo(f"  {bar:.<{METER_WIDTH}} {level['mean_db']:4.0f} dB", err=True)
    means = [level["mean_db"] for level in levels]
    return judge_levels(min(means), max(means), max(level["peak_db"] for level in levels))


def judge_levels(quietest: float, loudest: float, peak: float) -> Finding:
    if loudest <= QUIETEST_DB:
        return Finding("microphone", "fault", "Tried, and it gives only silence.", NO_SOUND)
    if loudest - quietest < MIN_RISE_DB:
        text = f"Tried, and the level stayed near {loudest:.0f} dB, as if nobody spoke."
        return Finding("microphone", "fault", text, f"Try again in a quiet room. {NO_SOUND}")
    if peak >= CLIPPING_DB:
        text = "Tried, and your voice is so loud that it is distorted."
        return Finding("microphone", "warning", text, "Lower microphone.gain_db by 6, and restart the daemon.")
    if loudest < TOO_QUIET_DB:
        remedy = f"Raise microphone.gain_db by {GOOD_DB - loudest:.0f}, and restart the daemon."
        return Finding("microphone", "warning", f"Tried, and your voice reached only {loudest:.0f} dB.", remedy)
    return Finding(
        "microphone", "ok", f"Tried, and your voice reached {loudest:.0f} dB, over {quietest:.0f} dB of noise."
    )


TRIALS = {
    "camera": _camera,
    "tail": _tail,
    "ring": _ring,
    "touch": _touch,
    "climate": _climate,
    "voice": _voice,
    "microphone": _microphone,
}


def turn(access: BodyAccess, angle: float | None) -> dict[str, Any]:
    """Returns once the tail has arrived."""
    pose = access.pose(angle)
    time.sleep(pose["seconds"])
    return pose


def calibrate(access: BodyAccess, home: Path | None) -> Finding:
    """Finds the tail's resting place and limits. With no `home` the daemon is remote, so they are not saved."""
    click.echo(CALIBRATION_HELP, err=True)
    try:
        rest = _choose(access, "Resting place", turn(access, None)["angle"], -90, 90)
        low = _choose(access, "Furthest it may go this way", max(-90, rest - FIRST_REACH_DEGREES), -90, rest)
        high = _choose(access, "Furthest it may go the other way", min(90, rest + FIRST_REACH_DEGREES), rest, 90)
    except click.Abort:
        turn(access, None)
        raise
    turn(access, rest)
    angles = {"tail.min_angle": low, "tail.rest_angle": rest, "tail.max_angle": high}
    summary = f"rest at {rest:g} degrees, limits at {low:g} and {high:g}"
    words = " ".join(f"{key} {angle:g}" for key, angle in angles.items())
    by_hand = f"On the Pi, run `engram config set {words}` and restart the daemon."
    if home is None:
        return Finding(
            "tail", "warning", f"Calibrated, but not saved, since the daemon is elsewhere: {summary}.", by_hand
        )
    if not click.confirm(f"Save {summary}?", default=True, err=True):
        return Finding("tail", "note", "The calibration was not saved.")
    try:
        config_file.set_values(home, angles)
    except (Failure, OSError) as error:
        return Finding("tail", "fault", f"The calibration could not be saved ({error}).", by_hand)
    remedy = "It applies from the daemon's next start; for the service, run `sudo systemctl restart engram`."
    return Finding("tail", "ok", f"Saved: {summary}.", remedy)


def next_angle(typed: str, angle: float, lowest: float, highest: float) -> float | None:
    """None if `typed` is neither steps nor an angle within the range. Steps stop at its ends."""
    if set(typed) <= {"+", "-"}:
        return min(highest, max(lowest, angle + STEP_DEGREES * (typed.count("+") - typed.count("-"))))
    try:
        return float(typed) if lowest <= float(typed) <= highest else None
    except ValueError:
        return None


def _choose(access: BodyAccess, what: str, angle: float, lowest: float, highest: float) -> float:
    turn(access, angle)
    while typed := click.prompt(f"{what}, now {angle:g}", default="", show_default=False, err=True).strip():
        if (wanted := next_angle(typed, angle, lowest, highest)) is None:
            click.echo(f"Type +, -, or an angle from {lowest:g} to {highest:g}.", err=True)
        else:
            turn(access, angle := wanted)
    return angle
