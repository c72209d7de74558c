"""Stand-ins for the lowest layer, beneath the real hardware libraries."""

from pathlib import Path

import pytest


class Sysfs:
    """The files under /sys/class/pwm, beneath the real rpi-hardware-pwm."""

    def __init__(self):
        self.writes = []
        self.overlay = self.permitted = self.healthy = True

    def write(self, value, file):
        if not self.healthy:
            raise OSError(5, "Input/output error")
        self.writes.append((Path(file).name, value))

    def pulses(self):
        return [value for name, value in self.writes if name == "duty_cycle" and value]


@pytest.fixture
def sysfs(monkeypatch):
    library = pytest.importorskip("rpi_hardware_pwm").HardwarePWM
    files = Sysfs()
    monkeypatch.setattr(library, "echo", files.write)
    monkeypatch.setattr(library, "is_overlay_loaded", lambda _: files.overlay)
    monkeypatch.setattr(library, "is_export_writable", lambda _: files.permitted)
    monkeypatch.setattr(library, "does_pwmX_exists", lambda _: True)
    monkeypatch.setattr(library, "is_control_writable", lambda *_: True)
    return files


class Wire:
    """The C functions beneath the real rpi-ws281x."""

    def __init__(self):
        self.pixels, self.frames = {}, []
        self.init_code = self.render_code = self.cleanups = 0

    def render(self, leds):
        if not self.render_code:
            self.frames.append([f"#{self.pixels[index]:06x}" for index in sorted(self.pixels)])
        return self.render_code

    def clean_up(self, leds):
        self.cleanups += 1


@pytest.fixture
def wire(monkeypatch):
    library = pytest.importorskip("rpi_ws281x").ws
    wire = Wire()
    monkeypatch.setattr(library, "ws2811_init", lambda leds: wire.init_code)
    monkeypatch.setattr(library, "ws2811_led_set", lambda channel, index, value: wire.pixels.update({index: value}))
    monkeypatch.setattr(library, "ws2811_render", wire.render)
    monkeypatch.setattr(library, "ws2811_fini", wire.clean_up)
    return wire


@pytest.fixture
def lowest_layer(monkeypatch):
    """Puts stand-ins for libcamera and Blinka's pins under the real libraries, here and in workers."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "body" / "lowest_layer")


@pytest.fixture
def pins():
    gpiozero = pytest.importorskip("gpiozero")
    from gpiozero.pins.mock import MockFactory, MockPWMPin

    gpiozero.Device.pin_factory = factory = MockFactory(pin_class=MockPWMPin)
    yield factory
    factory.reset()
    gpiozero.Device.pin_factory = None
