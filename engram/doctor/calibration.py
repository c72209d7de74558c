"""Finding the tail's resting place and its two limits, with the owner watching."""

import time
from pathlib import Path
from typing import Any

import click

from engram import config_file
from engram.client.errors import Failure
from engram.doctor.body_access import BodyAccess
from engram.doctor.findings import Finding

STEP_DEGREES = 5
# The search for a limit starts near the rest angle, since the current limit may make the tail hit something.
FIRST_REACH_DEGREES = 20
HELP = (
    f"Type + or - to turn it by {STEP_DEGREES} degrees (+++ for three steps), or type an angle. Enter alone keeps "
    "where it is.\nIf it touches anything or buzzes, turn it back."
)


def turn(access: BodyAccess, angle: float | None) -> dict[str, Any]:
    """Returns once the tail has arrived."""
    pose = access.pose(angle)
    time.sleep(pose["seconds"])
    return pose


def calibrate(access: BodyAccess, home: Path | None) -> Finding:
    """Saves the angles in `home`. If that is None the daemon is remote, and the finding says what to run there."""
    click.echo(HELP, err=True)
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
