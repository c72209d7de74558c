"""Adds Engram's lines to the Pi's boot files, or takes them out. Prints each file that changes.

The installer runs it with the system's Python, so it uses only the standard library.
"""

import argparse
import os
import re
import tomllib
from pathlib import Path

BEGIN, END = "# BEGIN Engram: the installer rewrites these lines", "# END Engram"
SET_ASIDE = "#engram# "
BACKUP = ".before-engram"
# Raspberry Pi OS boots with the memory controller off, and the unit's memory limit would then do nothing.
MEMORY_CONTROLLER = "cgroup_enable=memory"
BLOCK = re.compile(rf"^{BEGIN}\r?\n.*?^{END}(\r?\n|\Z)", re.MULTILINE | re.DOTALL)
PWM_FUNCTIONS = {12: 4, 13: 4, 18: 2, 19: 2}


def wanted_lines(template: str, settings: dict[str, dict[str, object]]) -> str:
    """The template, fitted to the parts that the owner has. A part that is switched off leaves its pins free."""
    tail, climate = settings.get("tail", {}), settings.get("climate", {})
    pin = tail.get("pin", 12)
    if tail.get("driver", "pwm") == "pwm" and isinstance(pin, int) and pin in PWM_FUNCTIONS:
        template = re.sub(r"(?m)^dtoverlay=pwm,.*", f"dtoverlay=pwm,pin={pin},func={PWM_FUNCTIONS[pin]}", template)
    if climate.get("driver") == "kernel" and climate.get("enabled", True):
        template = re.sub(r"(?m)^#dtoverlay=dht11.*", f"dtoverlay=dht11,gpiopin={climate.get('pin', 4)}", template)
    unused = []
    if not tail.get("enabled", True) or tail.get("driver", "pwm") != "pwm":
        unused += ["dtoverlay=pwm", "dtparam=audio=off"]
    if not settings.get("ring", {}).get("enabled", True):
        unused += ["dtparam=spi", "core_freq"]
    microphone = settings.get("microphone", {})
    if has_i2s_microphone := microphone.get("enabled") and microphone.get("driver") == "i2s":
        template = re.sub(r"(?m)^#(?=dtoverlay=googlevoicehat)", "", template)
    # Two I2S overlays do not combine, and the microphone's drives the amplifier too.
    if has_i2s_microphone or not settings.get("voice", {}).get("enabled", True):
        unused += ["dtoverlay=max98357a"]
    return "".join(f"#{line}\n" if line.startswith(tuple(unused)) else f"{line}\n" for line in template.splitlines())


def without_engram(config: str) -> str:
    return re.sub(rf"(?m)^{SET_ASIDE}", "", BLOCK.sub("", config))


def with_engram(config: str, lines: str) -> str:
    config = re.sub(rf"(?m)^{SET_ASIDE}", "", config)
    if re.search(r"(?m)^dtparam=audio=off", lines):
        config = re.sub(r"(?m)^(?=[ \t]*dtparam=audio=on\s*$)", SET_ASIDE, config)
    # With no overlay to end, an empty one can tell the firmware to ignore a HAT.
    if not re.search(r"(?m)^[ \t]*(dtoverlay=|include )", config.partition(BEGIN)[0]):
        lines = re.sub(r"(?m)^(?=dtoverlay=$)", "#", lines)
    block = f"{BEGIN}\n{lines}{END}\n"
    if BLOCK.search(config):
        return BLOCK.sub(lambda _: block, config, count=1)  # Where it was, so that the owner's later lines still win.
    return config + ("\n" if config and not config.endswith("\n") else "") + block


def with_memory_controller(cmdline: str) -> str:
    first, *rest = cmdline.splitlines(keepends=True) or [""]
    if not first.strip() or MEMORY_CONTROLLER in first.split():
        return cmdline
    return "".join([f"{first.rstrip()} {MEMORY_CONTROLLER}", first[len(first.rstrip()) :], *rest])


def read(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


def write(path: Path, text: str) -> None:
    """In one step: half a boot file is a Pi that does not start."""
    draft = path.with_name(path.name + ".draft")
    with draft.open("wb") as file:
        file.write(text.encode(errors="surrogateescape"))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def changes(folder: Path, template: Path | None, settings: Path | None) -> dict[Path, str]:
    config, cmdline = folder / "config.txt", folder / "cmdline.txt"
    if template:
        try:
            chosen = tomllib.loads(read(settings).removeprefix("\ufeff")) if settings else {}
        except (OSError, tomllib.TOMLDecodeError):
            chosen = {}
        texts = {
            config: with_engram(read(config), wanted_lines(read(template), chosen)),
            cmdline: with_memory_controller(read(cmdline)),
        }
    else:
        texts = {config: without_engram(read(config))}
        before = read(folder / f"cmdline.txt{BACKUP}")
        if before and MEMORY_CONTROLLER not in before.split():
            texts[cmdline] = read(cmdline).replace(f" {MEMORY_CONTROLLER}", "")
    return {path: text for path, text in texts.items() if text != read(path)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the boot partition")
    parser.add_argument("--add", type=Path, metavar="TEMPLATE", help="without it, Engram's lines are taken out")
    parser.add_argument("--settings", type=Path, help="the service's config.toml")
    parser.add_argument("--dry-run", action="store_true")
    given = parser.parse_args()
    for path, text in changes(given.folder, given.add, given.settings).items():
        if not given.dry_run:
            backup = path.with_name(path.name + BACKUP)
            if given.add and not backup.exists():
                write(backup, read(path))
            write(path, text)
        print(path)


if __name__ == "__main__":
    main()
