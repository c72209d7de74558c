"""The boot configuration against the settings: lines that are missing, and pins that two things claim."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from body.part_settings import I2S_OVERLAY, RING_PIN
from body.settings import BodySettings
from body.tail.pwm import overlay_line
from engram.doctor.findings import Finding

I2S, I2S_INPUT = (18, 19, 21), 20
# The pins that a line takes: fixed ones, and parameters with their defaults.
OVERLAY_PINS: dict[str, tuple[int | tuple[str, int], ...]] = {
    "pwm": (("pin", 18),),
    "pwm-2chan": (("pin", 18), ("pin2", 19)),
    "dht11": (("gpiopin", 4),),
    "w1-gpio": (("gpiopin", 4),),
    "w1-gpio-pullup": (("gpiopin", 4),),
    "gpio-fan": (("gpiopin", 12),),
    "gpio-ir": (("gpio_pin", 18),),
    "gpio-ir-tx": (("gpio_pin", 18),),
    "gpio-shutdown": (("gpio_pin", 3),),
    "max98357a": (*I2S, ("sdmode-pin", 4)),
    "hifiberry-dac": I2S,
    I2S_OVERLAY: (*I2S, 16, I2S_INPUT),
}
BUS_PINS = {"spi": (7, 8, 9, 10, 11), "i2c_arm": (2, 3)}
BASE_PARAMETERS = {*BUS_PINS, "audio", "i2s"}
HDMI_OVERLAY = "vc4-kms-v3d"  # It has an `audio` of its own, which hides the board's.
BOARD_FILTERS = {
    "Pi 400": {"pi4", "pi400"},
    "Pi 4": {"pi4"},
    "Module 4": {"pi4", "cm4"},
    "Pi 5": {"pi5"},
    "Pi 3": {"pi3"},
}
ON = ("on", "1", "true", "yes", "y")
MAX_INCLUDE_DEPTH = 4


@dataclass
class Overlay:
    line: str
    name: str
    parameters: dict[str, str]

    def pins(self) -> list[int]:
        pins = []
        for entry in OVERLAY_PINS.get(self.name, ()):
            name, default = ("", entry) if isinstance(entry, int) else entry
            given = self.parameters.get(name, "") if name else ""
            if name != "sdmode-pin" or "no-sdmode" not in self.parameters:
                pins.append(int(given) if given.isdecimal() and len(given) < 3 else default)
        return pins


@dataclass
class BootConfig:
    """The lines of a config.txt that apply to one board."""

    path: Path
    options: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, str] = field(default_factory=dict)
    overlays: list[Overlay] = field(default_factory=list)

    def is_on(self, parameter: str) -> bool:
        return self.parameters.get(parameter, "").lower() in ON

    def gives(self, pin: int, *names: str) -> bool:
        return any(overlay.name in names and pin in overlay.pins() for overlay in self.overlays)


def read_boot_config(path: Path, board: str) -> BootConfig:
    """Sections for other models are skipped. Those that depend on a monitor, a pin or a serial number are read."""
    config, applies = BootConfig(path), True
    latest = Overlay("", "", {})
    filters = next((names for model, names in BOARD_FILTERS.items() if model in board), set())
    for line in _lines(path, MAX_INCLUDE_DEPTH):
        key, _, value = line.partition("=")
        if line.startswith("["):
            section = line.strip("[]").lower()
            if section in ("all", "none") or section.startswith(("pi", "cm")):
                applies = section == "all" or section in filters
        elif not applies:
            continue
        elif key == "dtoverlay":
            name, _, given = value.replace(":", ",", 1).partition(",")
            latest = Overlay(line, name.strip(), _parameters(given))
            if latest.name:
                config.overlays.append(latest)
        elif key == "dtparam":
            for name, setting in _parameters(value).items():
                # Until the next dtoverlay line, which may be empty, dtparam also sets that overlay's parameters.
                own = name not in BASE_PARAMETERS or (name == "audio" and latest.name.startswith(HDMI_OVERLAY))
                (latest.parameters if own and latest.name else config.parameters)[name] = setting
        else:
            config.options[key] = value
    return config


def check_boot(config: BootConfig, body: BodySettings, root: Path) -> list[Finding]:
    found = [*_missing_lines(config, body, root), *_clashes(config, body), *_interference(config, body)]
    return found or [Finding("boot", "ok", f"{config.path} suits the parts, and no pin is claimed twice.")]


def _lines(path: Path, depth: int) -> Iterator[str]:
    for written in path.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        line = written.partition("#")[0].strip()
        if not line.startswith("include "):
            yield line
        elif depth and (included := path.parent / line.removeprefix("include ").strip()).is_file():
            yield from _lines(included, depth - 1)


def _parameters(given: str) -> dict[str, str]:
    pairs = (item.strip().partition("=") for item in given.split(",") if item.strip())
    return {name: value if equals else "on" for name, equals, value in pairs}


def _missing_lines(config: BootConfig, body: BodySettings, root: Path) -> Iterator[Finding]:
    tail, climate = body.tail, body.climate
    needs = []
    if tail.enabled and tail.driver == "pwm":
        written = config.gives(tail.pin, "pwm", "pwm-2chan")
        needs.append(("tail", overlay_line(tail.pin), written, f"sys/class/pwm/pwmchip{tail.pwm_chip}"))
    if body.ring.enabled:
        written = config.is_on("spi") or any(overlay.name.startswith("spi0-") for overlay in config.overlays)
        needs.append(("ring", "dtparam=spi=on", written, "dev/spidev0.0"))
    if climate.enabled and climate.driver == "kernel":
        line = f"dtoverlay=dht11,gpiopin={climate.pin}"
        needs.append(("climate sensor", line, config.gives(climate.pin, "dht11"), "sys/bus/iio/devices"))
    if body.microphone.enabled and body.microphone.driver == "i2s" and not config.gives(I2S_INPUT, I2S_OVERLAY):
        text = f"The microphone needs dtoverlay={I2S_OVERLAY}, which {config.path} lacks."
        remedy = "Run the installer again, or write it in place of the max98357a line. Then reboot."
        yield Finding("boot", "fault", text, remedy)
    for part, line, written, device in needs:
        if not written:
            kind = line.partition(",")[0].removesuffix("=on")
            remedy = f"Add it under [all], in place of any other {kind} line, and reboot."
            yield Finding("boot", "fault", f"The {part} needs {line}, which {config.path} lacks.", remedy)
        elif not (root / device).exists():
            text = f"{line} is in {config.path} but not in effect: there is no /{device}."
            yield Finding("boot", "fault", text, "Reboot. If that does not help, `sudo vclog -m` shows why.")


def _clashes(config: BootConfig, body: BodySettings) -> Iterator[Finding]:
    claims: dict[int, dict[str, str]] = defaultdict(dict)
    for overlay in config.overlays:
        for pin in overlay.pins():
            claims[pin][overlay.line] = _remedy(overlay, pin)
    for bus, pins in BUS_PINS.items():
        for pin in pins if config.is_on(bus) else ():
            needed = bus == "spi" and body.ring.enabled
            claims[pin][f"dtparam={bus}=on"] = "" if needed else f"remove dtparam={bus}=on and reboot"
    if body.ring.enabled and not config.is_on("spi"):
        claims[RING_PIN]["the ring"] = ""
    # A part that is driven through an overlay has claimed its pin with that line.
    own_overlays = {"pwm": ("pwm", "pwm-2chan"), "kernel": ("dht11",)}
    for name, pin in body.pins().items():
        if not config.gives(pin, *own_overlays.get(getattr(getattr(body, name), "driver", ""), ())):
            claims[pin][f"{name}.pin"] = f"move the wire to a free pin and set {name}.pin"
    for pin, claimants in sorted(claims.items()):
        if len(claimants) > 1:
            remedies = "; or ".join(remedy for remedy in claimants.values() if remedy)
            yield Finding(
                "pins", "fault", f"GPIO{pin} is claimed by {' and by '.join(claimants)}.", f"Either {remedies}."
            )


def _remedy(overlay: Overlay, pin: int) -> str:
    if overlay.name == "max98357a" and pin not in I2S:
        return "write dtoverlay=max98357a,no-sdmode and reboot"
    if overlay.name == "dht11":
        return f'remove {overlay.line} and reboot; or, if it is for the climate sensor, set climate.driver = "kernel"'
    return f"remove {overlay.line} and reboot"


def _interference(config: BootConfig, body: BodySettings) -> Iterator[Finding]:
    if body.tail.enabled and body.tail.driver == "pwm" and config.is_on("audio"):
        text = "The 3.5 mm jack is on. It is driven by PWM like the tail, and they can disturb each other."
        yield Finding("boot", "warning", text, f"Change dtparam=audio=on to off in {config.path} and reboot.")
    for overlay in config.overlays:
        silenced = overlay.name.startswith(HDMI_OVERLAY) and overlay.parameters.get("audio", "on").lower() not in ON
        if silenced and "audio" not in overlay.line:
            text = f"dtparam=audio=off follows {overlay.line}, so it switches off HDMI sound and not the 3.5 mm jack."
            remedy = "Run the installer again, or put the line `dtoverlay=` before it. Then reboot."
            yield Finding("boot", "warning", text, remedy)
    lowest = config.options.get("core_freq_min")
    if body.ring.enabled and (lowest is None or lowest != config.options.get("core_freq", "500")):
        text = "The core clock is free to change, which can make the ring flicker or turn white."
        remedy = f"Add core_freq=500 and core_freq_min=500 under [pi4] in {config.path} and reboot."
        yield Finding("boot", "warning", text, remedy)
