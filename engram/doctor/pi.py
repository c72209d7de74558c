"""Checks of the Pi itself: the board, its power, the memory limit, the boot lines, the groups and the sound card."""

import grp
import os
import pwd
import re
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from body.machine import read_text
from body.part_settings import I2S_CARD
from body.parts import PARTS
from body.settings import BodySettings
from engram.doctor.boot import check_boot, read_boot_config
from engram.doctor.findings import Finding

ROOT = Path("/")
GROUPS = dict.fromkeys(["video", "audio", *(group for row in PARTS.values() for group in row.groups)])
UNDERVOLTAGE, TOO_HOT, SINCE_BOOT = 0b0001, 0b1000, 16
MEMORY_CONTROLLER = "cgroup_enable=memory"
POWER_REMEDY = "Use a 5.1 V, 3 A supply with a short cable, and feed the ring and the servo from a supply of their own."


def check_pi(body: BodySettings, service_user: str | None) -> Iterator[Finding]:
    board = _board()
    yield _check_board(board)
    yield from _check_power()
    if service_user:
        yield _check_memory_limit()
    if body.mode in ("sim", "none"):
        return
    path = ROOT / "boot/firmware/config.txt"
    try:
        yield from check_boot(read_boot_config(path, board), body, ROOT)
    except OSError as error:
        remedy = "Run this on Raspberry Pi OS, Bookworm or later, outside any container."
        yield Finding("boot", "warning", f"{path} was not checked: {error.strerror}.", remedy)
    yield from _check_groups(body, service_user)
    if body.voice.enabled:
        yield from _check_sound(body.voice.device)
    if body.microphone.enabled:
        yield from _check_microphone(body)


def _board() -> str:
    named = re.search(
        r"Raspberry Pi[^\n]*", f"{read_text(ROOT / 'proc/device-tree/model')}\n{read_text(ROOT / 'proc/cpuinfo')}"
    )
    return named[0] if named else "Raspberry Pi"


def _check_board(board: str) -> Finding:
    if struct.calcsize("P") < 8:
        return Finding("board", "fault", f"{board} runs a 32-bit system.", "Install 64-bit Raspberry Pi OS.")
    if not re.search(r"(Pi|Module) 4", board):
        remedy = "Use a Pi 4, or set enabled = false for each part that fails. On a Pi 5 the ring does."
        return Finding("board", "warning", f"{board} is not the Pi 4 that Engram is made for.", remedy)
    return Finding("board", "ok", f"{board}.")


def _check_power() -> Iterator[Finding]:
    monitors = [name.parent for name in ROOT.glob("sys/class/hwmon/*/name") if read_text(name) == "rpi_volt"]
    alarm = read_text(monitors[0] / "in0_lcrit_alarm") if monitors else ""
    known = _throttled()
    flags = known or 0
    if alarm == "1" or flags & UNDERVOLTAGE:
        yield Finding("power", "fault", "Undervoltage: the supply is too weak right now.", POWER_REMEDY)
    elif flags >> SINCE_BOOT & UNDERVOLTAGE:
        text = "Undervoltage has occurred since the boot. It can corrupt the SD card."
        yield Finding("power", "fault", text, f"{POWER_REMEDY} A reboot clears this mark.")
    elif known is not None or alarm:
        yield Finding("power", "ok", f"No undervoltage {'at present' if known is None else 'since the boot'}.")
    else:
        text = "The supply was not checked, because neither the kernel nor `vcgencmd` tells of it."
        yield Finding("power", "warning", text, "Run `sudo vcgencmd get_throttled`; 0x0 is good.")
    if (flags | flags >> SINCE_BOOT) & TOO_HOT:
        yield Finding("power", "warning", "The Pi has been slowed by heat.", "Fit a heat sink, and let air reach it.")


def _throttled() -> int | None:
    try:
        answer = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    flags = re.search(rb"throttled=(0x[0-9a-fA-F]+)", answer)
    return int(flags[1], 16) if flags else None


def _check_memory_limit() -> Finding:
    # Not /proc/cgroups, which since Linux 6.12 can omit a controller that works.
    controllers = read_text(ROOT / "sys/fs/cgroup/cgroup.controllers").split()
    if "memory" in controllers:
        return Finding("limit", "ok", "The kernel can enforce the service's memory limit.")
    text = "The kernel's memory controller is off, so the service's memory limit does nothing."
    if MEMORY_CONTROLLER in read_text(ROOT / "boot/firmware/cmdline.txt").split():
        return Finding("limit", "warning", text, f"Reboot, so that {MEMORY_CONTROLLER} in cmdline.txt takes effect.")
    remedy = f"Add {MEMORY_CONTROLLER} to the one line of /boot/firmware/cmdline.txt, and reboot."
    return Finding("limit", "warning", text, remedy)


def _check_groups(body: BodySettings, service_user: str | None) -> Iterator[Finding]:
    try:
        user = pwd.getpwnam(service_user) if service_user else pwd.getpwuid(os.geteuid())
    except KeyError:
        text = f"There is no user {service_user or os.geteuid()}."
        yield Finding("groups", "fault", text, "Run the installer again.")
        return
    if user.pw_uid == 0:
        yield Finding("groups", "note", "root needs no groups. Run this as the user that will run the daemon.")
        return
    groups = {group.gr_name: group for group in grp.getgrall()}
    then = "run `sudo systemctl restart engram`" if service_user else "log out and in again"
    held = []
    for name in GROUPS:
        if not (users := [part for part, row in PARTS.items() if name in row.groups and getattr(body, part).enabled]):
            continue
        group, needed = groups.get(name), f"which is needed for: {', '.join(users)}"
        if group is None:
            remedy = "Raspberry Pi OS has it, with the udev rules that give it the devices. Use that system."
            yield Finding("groups", "fault", f"There is no group {name}, {needed}.", remedy)
        elif user.pw_name not in group.gr_mem and user.pw_gid != group.gr_gid:
            remedy = f"Run `sudo usermod -aG {name} {user.pw_name}`, then {then}."
            yield Finding("groups", "fault", f"{user.pw_name} is not in the group {name}, {needed}.", remedy)
        elif not service_user and group.gr_gid not in (os.getegid(), *os.getgroups()):
            text = f"{user.pw_name} joined the group {name} after this login began."
            yield Finding("groups", "fault", text, "Log out and in again.")
        else:
            held.append(name)
    if held:
        yield Finding("groups", "ok", f"{user.pw_name} is in {', '.join(held)}.")


def _check_sound(device: str) -> Iterator[Finding]:
    cards = re.findall(r"^ *\d+ \[(\S+) *\]", read_text(ROOT / "proc/asound/cards"), re.MULTILINE)
    speakers = [card for card in cards if "hdmi" not in card.lower()]
    if device != "default":
        return  # The voice's own check tests a device that the owner chose.
    if not speakers:
        yield Finding(
            "sound",
            "warning" if cards else "fault",
            f"There is no sound card{' but HDMI' if cards else ''}.",
            "For the amplifier, add dtoverlay=max98357a,no-sdmode to /boot/firmware/config.txt and reboot; "
            "or plug in a USB speaker; or run `engram config set voice.enabled false`.",
        )
    elif len(cards) > 1:
        text = f"voice.device is `default`, which may be any of {', '.join(cards)}."
        yield Finding("sound", "warning", text, f"Run `engram config set voice.device plughw:CARD={speakers[0]}`.")


def _check_microphone(body: BodySettings) -> Iterator[Finding]:
    if body.microphone.driver == "i2s":
        if body.voice.enabled and "MAX98357A" in body.voice.device:
            text = "voice.device names the amplifier's own card, which the I2S microphone's overlay replaces."
            yield Finding("sound", "fault", text, f"Run `engram config set voice.device plughw:CARD={I2S_CARD}`.")
    elif body.microphone.alsa_device == "default":
        inputs = sorted({read_text(path.parent / "id") for path in ROOT.glob("proc/asound/card*/pcm*c")})
        if inputs:
            text = "microphone.device is `default`, which on a Pi is usually a card that cannot record."
            yield Finding(
                "sound", "warning", text, f"Run `engram config set microphone.device plughw:CARD={inputs[0]}`."
            )
