import importlib.util
import threading

import pytest

from body import BadCommand, ClimateReading, ClimateSettings
from body.climate import kernel
from body.climate.adafruit import AdafruitClimate
from body.climate.simulated import SimulatedClimate
from body.errors import DriverError
from tests.support.waiting import until


def frame(humidity_tenths, temperature_bits):
    data = humidity_tenths.to_bytes(2) + temperature_bits.to_bytes(2)
    return (data + bytes([sum(data) % 256])).hex()


@pytest.fixture
def wire(lowest_layer, monkeypatch, tmp_path):
    if not importlib.util.find_spec("adafruit_dht"):
        pytest.skip("adafruit-circuitpython-dht is not installed")
    monkeypatch.setenv("DHT_WIRE", str(tmp_path))
    return tmp_path / "frame"


@pytest.fixture
def overlay(monkeypatch, tmp_path):
    monkeypatch.setattr(kernel, "IIO_DEVICES", tmp_path)
    for number, name in enumerate(["ads1015", "dht11@4"]):
        device = tmp_path / f"iio:device{number}"
        device.mkdir()
        (device / "name").write_text(name + "\n")
    (device / "in_temp_input").write_text("-3200\n")
    (device / "in_humidityrelative_input").write_text("81500\n")
    return device


def test_it_is_read_at_the_start_and_once_a_minute(make_body, clock):
    body, readings = make_body(start=False), []
    body.on_reading(readings.append)
    body.start()
    assert body.climate() == ClimateReading(21.5, 45, 0, simulated=True)
    clock.advance(150)
    assert (len(readings), body.climate().age_seconds) == (3, 30)


def test_a_simulated_change_is_read_and_announced_at_once(body):
    readings = []
    body.on_reading(lambda reading: 1 / 0)
    body.on_reading(readings.append)
    body.sim.set_climate(0, 40)
    assert readings == [body.climate()] == [ClimateReading(0, 40, 0, simulated=True)]


@pytest.mark.parametrize("values", [(0, 0), (-3266.7, 40), (81, 40), (20, 101), (20, -1), (float("nan"), 40)])
def test_an_impossible_simulated_value_changes_nothing(body, values):
    with pytest.raises(BadCommand, match="-40 to 80"):
        body.sim.set_climate(*values)
    assert body.climate().temperature_c == 21.5


def test_a_reading_expires_while_the_driver_hangs(body, clock, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(SimulatedClimate, "read", lambda _: released.wait() and (20, 40))
    clock.advance(100, ignoring=["body-climate"])
    stale = body.climate()
    released.set()
    assert stale is None
    assert until(body.climate).temperature_c == 20


def test_silence_then_zeros_then_nonsense_give_no_reading(wire, make_body, clock):
    wire.write_text(frame(456, 0x8000 | 52))
    body, readings = make_body(real=["climate"]), []
    assert body.climate() == ClimateReading(-5.2, 45.6, 0, simulated=False)
    body.on_reading(readings.append)
    for sent, reason in [("", "not found"), (frame(0, 0), "impossible"), (frame(400, 0xFF9B), "impossible")]:
        wire.write_text(sent)
        clock.advance(70)
        assert (body.climate(), readings) == (None, [])
        assert reason in body.state().parts["climate"]
        assert not wire.with_name("held").exists()
    wire.write_text(frame(500, 200))
    clock.advance(60)
    assert (readings, body.problems()) == ([ClimateReading(20, 50, 0, simulated=False)], [])


def test_one_bad_checksum_is_retried_quietly(wire, make_body, clock):
    wire.write_text("01c800c8ff")
    body = make_body(real=["climate"])
    assert (body.climate(), body.problems()) == (None, [])
    wire.write_text(frame(456, 200))
    clock.advance(3)
    assert body.climate().temperature_c == 20


def test_a_pin_that_cannot_be_had_names_the_overlay(wire, workers_named):
    wire.write_text("busy")
    with pytest.raises(DriverError, match="dtoverlay=dht11"):
        AdafruitClimate(ClimateSettings()).read()
    assert workers_named("climate") == []


def test_a_pin_that_the_overlay_holds_gets_the_advice_and_leaves_no_queue(wire, workers_named):
    import sysv_ipc

    wire.write_text("overlay")
    with pytest.raises(DriverError, match=r"helper does not answer.*dtoverlay=dht11"):
        AdafruitClimate(ClimateSettings()).read()
    with pytest.raises(sysv_ipc.ExistentialError):
        sysv_ipc.MessageQueue(int(wire.with_name("queue").read_text())).remove()
    assert workers_named("climate") == []


def test_the_kernel_driver_reads_its_own_device(overlay, make_body):
    body = make_body(real=["climate"], climate={"driver": "kernel"})
    assert body.climate() == ClimateReading(-3.2, 81.5, 0, simulated=False)


@pytest.mark.parametrize(("gone", "remedy"), [("name", "dtoverlay=dht11,gpiopin=4"), ("in_temp_input", "pull-up")])
def test_a_kernel_fault_is_named(overlay, make_body, clock, gone, remedy):
    (overlay / gone).unlink()
    body = make_body(real=["climate"], climate={"driver": "kernel"})
    clock.advance(10)
    assert remedy in body.problems()[0]
