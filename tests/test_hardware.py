"""The guide, the diagram, the boot lines and the defaults describe one wiring."""

import re
from pathlib import Path
from xml.etree import ElementTree

from body import BodySettings
from body.part_settings import RING_PIN
from engram.doctor.boot import I2S_INPUT, read_boot_config
from engram.doctor.guided import ANSWERS, NO_TOUCH

ROOT = Path(__file__).parents[1]
GUIDE = (ROOT / "hardware/README.md").read_text(encoding="utf-8")
DIAGRAM = ElementTree.parse(ROOT / "hardware/wiring.svg")
DEFAULTS = BodySettings()
PINS = {"tail": DEFAULTS.tail.pin, "touch": DEFAULTS.touch.pin, "climate": DEFAULTS.climate.pin, "ring": RING_PIN}
# Part, pin, what it carries, where it goes.
WIRES = [
    (part.lower(), int(pin), carries, end)
    for part, pin, carries, end in re.findall(r"^\| (\w+) \| (\d+) \| (.+?) \| (.+?) \|", GUIDE, re.MULTILINE)
]


def groups(kind):
    return [
        (group, [text.text for text in group.findall("{*}text")])
        for group in DIAGRAM.iterfind(f".//*[@class='{kind}']")
    ]


def gpios(part):
    return [int(carries[4:]) for owner, _, carries, _ in WIRES if owner == part and carries.startswith("GPIO")]


def test_the_table_has_the_default_pins():
    assert {part: gpios(part) for part in PINS} == {part: [pin] for part, pin in PINS.items()}
    assert len({pin for _, pin, _, _ in WIRES}) == len(WIRES)


def test_each_pin_carries_what_gpiozero_says_of_a_pi_4(pins):
    header = type(pins)(revision="c03114").board_info.headers["J8"].pins
    names = {"3V3": "3.3 V", "5V": "5 V", "GND": "Ground"}
    assert [names.get(header[pin].name, header[pin].name) for _, pin, _, _ in WIRES] == [wire[2] for wire in WIRES]


def test_the_diagram_draws_the_wires_of_the_table():
    drawn = [(group.get("data-part"), int(pin), carries, end) for group, (pin, carries, end) in groups("wire")]
    assert sorted(drawn) == sorted(WIRES)


def test_the_header_is_labelled_as_the_table_and_in_order():
    used = groups("used")
    assert {int(pin): label for _, (pin, label) in used} == {pin: f"{what}, {part}" for part, pin, what, _ in WIRES}
    places = [
        (float(each.get("cy")), float(each.get("cx"))) for each in DIAGRAM.findall(".//*[@id='header']//{*}circle")
    ]
    numbers = [int(each.text) for each in DIAGRAM.findall(".//*[@id='header']//{*}text") if each.text.isdigit()]
    assert (numbers, places) == (list(range(1, 41)), sorted(set(places)))


def test_the_boot_lines_take_the_pins_of_the_table():
    config = read_boot_config(ROOT / "hardware/config.txt", "Raspberry Pi 4 Model B")
    assert {overlay.name: overlay.pins() for overlay in config.overlays} == {
        "pwm": gpios("tail"),
        "max98357a": gpios("voice"),
    }
    assert f"#dtoverlay=dht11,gpiopin={PINS['climate']}\n" in config.path.read_text(encoding="utf-8")


def test_the_microphones_wires_are_the_pins_of_its_overlay(pins):
    header = type(pins)(revision="c03114").board_info.headers["J8"].pins
    wires = re.findall(r"\| Pin (\d+) \((.+?)\)", GUIDE)
    names = {"3V3": "3.3 V", "GND": "Ground"}
    assert [names.get(header[int(pin)].name, header[int(pin)].name) for pin, _ in wires] == [what for _, what in wires]
    assert {int(what[4:]) for _, what in wires if "GPIO" in what} == {18, 19, I2S_INPUT}


def test_the_manual_has_the_default_pins():
    page = (ROOT / "docs/body.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| (Tail|Ring|Touch|Climate) \| [^|]+ \| (\d+) \|", page, re.MULTILINE)
    assert {part.lower(): int(pin) for part, pin in listed} == PINS
    settings = re.findall(r"^\| `(\w+)\.pin`[^|]*\| (\d+)", page, re.MULTILINE)
    assert {part: int(pin) for part, pin in settings} | {"ring": RING_PIN} == PINS


def test_the_doctor_names_the_header_pins_of_the_table():
    remedies = {part: " ".join(ANSWERS[part].values()) for part in ("tail", "ring", "voice")} | {"touch": NO_TOUCH}
    for part, text in remedies.items():
        named = re.findall(r"\d+", re.search(r"header pins? ([\d, and]+)", text)[1])
        assert list(map(int, named)) == [pin for owner, pin, what, _ in WIRES if owner == part and "GPIO" in what]
