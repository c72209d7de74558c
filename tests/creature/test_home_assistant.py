"""The link to Home Assistant, against a real mosquitto."""

import json
import socket
import subprocess
from functools import partial

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from body import Body, BodyError, BodySettings
from creature.home_assistant.ring import RingLight
from creature.settings import HomeAssistantSettings
from engram.cli import engram
from engram.settings import Settings
from tests.support import mosquitto
from tests.support.memory import hits
from tests.support.waiting import until

CONFIG = "homeassistant/device/engram_pi/config"
STATUS, CLIMATE, TOUCH, RING, PRIVACY, SPEECH = (
    f"engram/pi/{name}" for name in ("status", "climate", "touch", "ring", "privacy", "speech")
)
PASSWORD = "fake-Canary1"


@pytest.fixture
def broker(tmp_path):
    if not mosquitto.PROGRAM:
        pytest.skip("mosquitto is not installed")
    yield (broker := mosquitto.Broker(tmp_path))
    broker.stop()


@pytest.fixture
def observe(broker):
    observers = []
    yield lambda: observers.append(mosquitto.Observer(broker)) or observers[-1]
    for observer in observers:
        observer.close()


@pytest.fixture
def link(live, broker):
    def link(body=None, quiet=None, **settings):
        settings = {"host": "127.0.0.1", "port": broker.port, "id": "pi"} | settings
        life = live(body=body, quiet=quiet or {}, home_assistant=settings)
        life.creature.start()
        return life

    return link


def problem(life):
    return next((problem for problem in life.creature.status()["problems"] if "home_assistant" in problem), "")


def lit(red, green, blue, brightness, effect):
    color = {"r": red, "g": green, "b": blue}
    return {"state": "ON", "color_mode": "rgb", "color": color, "brightness": brightness, "effect": effect}


def test_a_daemon_is_discovered_and_obeys_and_outlives_the_broker_and_leaves_a_will(broker, observe, make_daemon):
    settings = {"HOST": "127.0.0.1", "PORT": str(broker.port), "ID": "pi"}
    daemon = make_daemon("--body", "sim", **{f"ENGRAM_HOME_ASSISTANT__{key}": value for key, value in settings.items()})
    daemon.start()
    until(lambda: "cannot be reached (connection refused)" in str(daemon.get("/api/status")["problems"]))
    daemon.post("/api/memories", {"description": "The zebracanary key"})
    daemon.post("/sim/touch", {"seconds": 0.1})
    until(lambda: daemon.search(type="touch"))

    broker.start()
    seen = observe()
    seen.expect(STATUS, "online")
    config = seen.last(CONFIG)
    assert (config["device"]["name"], config["availability_topic"]) == ("Engram (simulated)", STATUS)
    entities = config["components"]
    assert {key: entity["platform"] for key, entity in entities.items()} == {
        "temperature": "sensor",
        "humidity": "sensor",
        "touch": "event",
        "ring": "light",
        "speech": "notify",
        "privacy": "switch",
    }
    assert len({entity["unique_id"] for entity in entities.values()}) == len(entities)
    assert "MQTT" not in str(daemon.get("/api/status")["problems"])

    daemon.post("/sim/climate", {"temperature_c": 0, "humidity_pct": 40})
    seen.expect(entities["humidity"]["state_topic"], {"temperature": 0, "humidity": 40, "simulated": True})
    daemon.post("/api/look", {"note": "zebracanary"})
    daemon.post("/api/speak", {"text": "zebracanary"})
    daemon.post("/sim/touch", {"seconds": 1.5})
    until(lambda: seen.last(entities["touch"]["state_topic"]))
    assert [event["event_type"] for event in seen.all(TOUCH)] == ["hold"], "the tap during the outage is not sent late"
    seen.send(entities["speech"]["command_topic"], "Die Wäsche ist fertig", retain=True)
    until(lambda: daemon.get("/api/body")["last_spoken"] == "Die Wäsche ist fertig", 60)
    assert [message for message in seen.messages if b"zebracanary" in message[1] or len(message[1]) > 5000] == []

    broker.stop()
    until(lambda: "MQTT broker" in str(daemon.get("/api/status")["problems"]))
    broker.start()
    seen = observe()
    seen.expect(STATUS, "online")
    assert seen.last(CONFIG) == config
    seen.send(entities["privacy"]["command_topic"], "ON")
    seen.expect(entities["privacy"]["state_topic"], "ON")
    assert daemon.get("/api/body")["private"]
    daemon.kill()
    seen.expect(STATUS, "offline")
    observe().expect(STATUS, "offline")
    assert "Traceback" not in daemon.log.read_text()


def test_privacy_is_switched_on_but_never_off(broker, observe, link):
    broker.start()
    life, seen = link(), observe()
    seen.expect(STATUS, "online")
    seen.send(f"{PRIVACY}/set", "ON")
    seen.expect(PRIVACY, "ON")
    for payload in ("OFF", "off", "", "0", "TOGGLE"):
        seen.send(f"{PRIVACY}/set", payload)
    # On connecting, the state may be sent twice.
    until(lambda: seen.all(PRIVACY) in (["OFF"] + ["ON"] * 6, ["OFF"] * 2 + ["ON"] * 6))
    assert life.body.state().private
    life.creature.privacy(False)
    seen.expect(PRIVACY, "OFF")

    life.touch(6)
    seen.expect(PRIVACY, "ON")
    seen.send(f"{PRIVACY}/set", "ON")
    until(lambda: seen.all(PRIVACY)[-2:] == ["ON", "ON"])
    assert life.creature.privacy() == {"on": True, "by": "touch"}


def test_the_ring_is_a_light_that_keeps_what_a_command_leaves_out(broker, observe, link):
    broker.start()
    life, seen = link(), observe()
    seen.expect(STATUS, "online")
    for command, state in [
        ({"state": "ON"}, lit(255, 255, 255, 255, "solid")),
        ({"state": "ON", "effect": "calm"}, lit(76, 255, 178, 200, "calm")),
        ({"state": "ON", "color": {"r": 255, "g": 100, "b": 0}, "brightness": 3}, lit(255, 100, 0, 3, "breathe")),
        ({"state": "OFF"}, {"state": "OFF"}),
        ({"state": "ON", "brightness": 128, "effect": "solid"}, lit(255, 100, 0, 128, "solid")),
    ]:
        seen.send(f"{RING}/set", command)
        seen.expect(RING, state)
    assert set(life.ring()) == {"#803200"}
    assert hits(life.memory, type="mood") == []
    life.creature.set_mood(None, "navy", "spin")
    seen.expect(RING, lit(0, 0, 255, 128, "spin"))


def test_old_and_malformed_commands_do_nothing_and_a_clean_stop_says_offline(broker, observe, link, caplog):
    broker.start()
    seen = observe()
    seen.send(f"{SPEECH}/set", "Retained", retain=True)
    seen.send(f"{PRIVACY}/set", "ON", retain=True)
    life = link(quiet={"start": "11:00", "end": "13:00"})
    seen.expect(STATUS, "online")
    for payload in (b"\xff zebracanary", "", "x" * 2001, "x" * 1_000_000, '{"state": "zebracanary"}' + " " * 10_000):
        seen.send(f"{SPEECH}/set", payload)
        seen.send(f"{RING}/set", payload)
    seen.send(f"{SPEECH}/set", "Held until one")
    until(lambda: hits(life.memory, type="speech"))
    assert [hit.record.description for hit in hits(life.memory, type="speech")] == ["Held until one"]
    assert (life.spoken, life.body.state().private, life.body.state().mood) == ([], False, "off")
    assert (caplog.text.count("was refused"), "zebracanary" in caplog.text) == (10, False)

    seen.send("homeassistant/status", "online")
    until(lambda: len(seen.all(CONFIG)) == len(seen.all(STATUS)) == 2)
    life.close()
    seen.expect(STATUS, "offline")


def test_a_part_that_is_off_has_no_entity_and_a_stale_reading_is_unknown(broker, observe, link, monkeypatch):
    broker.start()
    life, seen = link(body={"ring": {"enabled": False}}), observe()
    seen.expect(CLIMATE, {"temperature": 21.5, "humidity": 45, "simulated": True})
    assert seen.last(CONFIG)["components"]["ring"] == {"platform": "light"}
    monkeypatch.setattr("body.climate.simulated.SimulatedClimate.read", lambda _: (0, 0))
    life.body_clock.advance(100)
    seen.expect(CLIMATE, {"temperature": None, "humidity": None, "simulated": True})


def test_a_login_over_tls_and_each_way_that_it_fails(broker, observe, link, tmp_path, caplog):
    certificate, key, passwords = (tmp_path / name for name in ("broker.pem", "broker.key", "passwords"))
    kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=broker"]
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", "req", "-x509", *kind, *files], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "engram", PASSWORD], check=True)
    port = mosquitto.free_port()
    broker.start(
        f"listener {port} 127.0.0.1", f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}"
    )
    right = {"port": port, "tls": True, "ca_file": certificate, "username": "engram", "password": PASSWORD}
    for wrong, cause in [
        ({"password": f"{PASSWORD}x"}, "refuses the login"),
        ({"ca_file": None}, "self-signed certificate"),
        ({"ca_file": key}, "ca_file cannot be used"),
        ({"tls": False, "ca_file": None}, "does not speak MQTT"),
    ]:
        life = link(**right | wrong)
        assert cause in until(lambda life=life: problem(life))
        life.close()
    link(**right)
    observe().expect(STATUS, "online")
    assert PASSWORD not in caplog.text


def test_a_broker_that_never_answers_holds_up_nothing(link):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        life = link(port=silent.getsockname()[1])
        with silent.accept()[0]:
            life.touch(0.1)
            assert hits(life.memory, type="touch")
            life.close()


def test_the_password_is_neither_shown_nor_backed_up(tmp_path):
    run = partial(CliRunner(env={"ENGRAM_HOME": str(tmp_path)}).invoke, engram)
    run(["config", "set", "home_assistant.username", "engram", "home_assistant.password", "7731_0042"])
    settings, shown = Settings(tmp_path), run(["config"]).output
    assert settings.creature.home_assistant.password.get_secret_value() == "7731_0042"
    assert "home_assistant.password" in shown
    assert "7731_0042" not in shown + settings.memory.settings_text + repr(settings.creature)


@pytest.mark.parametrize(
    "wrong",
    [
        *({"host": host} for host in ("mqtt://broker", "broker:1883", "a..b", "x" * 64)),
        *({"id": "a/b"}, {"discovery_prefix": "#"}, {"password": PASSWORD}, {"ca_file": "ca.pem"}),
    ],
)
def test_a_wrong_setting_is_refused_by_name(wrong):
    with pytest.raises(ValidationError, match=next(iter(wrong))) as refusal:
        HomeAssistantSettings(**wrong)
    assert PASSWORD not in str(refusal.value)


@pytest.fixture(scope="module")
def ring():
    body = Body(BodySettings(mode="sim", voice={"enabled": False}))
    body.start()
    yield RingLight(body)
    body.close()


levels = st.integers(-1, 256) | st.none()
commands = st.fixed_dictionaries(
    {"state": st.sampled_from(["ON", "OFF"])},
    optional={
        "color": st.fixed_dictionaries(dict.fromkeys("rgb", levels)),
        "brightness": levels,
        "effect": st.sampled_from(["pulse", "happy", "off"]) | st.text(),
    },
)


@given(st.binary() | commands.map(lambda command: json.dumps(command).encode()))
def test_any_command_for_the_ring_is_obeyed_or_changes_nothing(ring, payload):
    before = ring.state()
    try:
        ring.set(payload)
    except (ValueError, BodyError):
        assert ring.state() == before
    else:
        state = ring.state()
        assert state == {"state": "OFF"} or (0 < state["brightness"] <= 255 and max(state["color"].values()) <= 255)
