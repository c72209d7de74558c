"""Real Home Assistant, mosquitto and a daemon with a simulated body, all on loopback: does each entity work?

    python3.14 -m venv ha && ha/bin/pip install homeassistant paho-mqtt==2.1.0 aiohasupervisor==0.11.0
    python -m bench.home_assistant ha/bin/python

Home Assistant needs Python 3.14.2 or later. The exit status is 1 if a check fails.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.support import mosquitto
from tests.support.daemon import Daemon
from tests.support.models import MODELS_FOLDER
from tests.support.waiting import until

TEMPERATURE, HUMIDITY = "sensor.engram_simulated_temperature", "sensor.engram_simulated_humidity"
TOUCH, RING = "event.engram_simulated_touch", "light.engram_simulated_ring"
SPEECH, PRIVACY = "notify.engram_simulated_speech", "switch.engram_simulated_privacy"
SECONDS = 120


class HomeAssistant:
    def __init__(self, python, folder, broker):
        folder.mkdir()
        script = Path(__file__).with_name("home_assistant_child.py")
        self.process = subprocess.Popen(
            [python, "-I", script, folder, str(broker.port), str(mosquitto.free_port())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={"HOME": str(folder)},
        )
        self.version = self._answer()

    def _answer(self):
        return json.loads(self.process.stdout.readline() or sys.exit("Home Assistant has ended."))

    def call(self, *service, **data):
        """Returns the state and attributes of every entity."""
        print(json.dumps([service, data]), file=self.process.stdin, flush=True)
        return self._answer()

    def shows(self, entity, **wanted):
        return wanted.items() <= self.call().get(entity, {}).items()

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(SECONDS)
        finally:
            self.process.kill()


def check(what, condition):
    until(condition, SECONDS, what=what)
    print(f"ok  {what}", flush=True)


def run(home, daemon, broker):
    def body():
        return daemon.get("/api/body")

    def states():
        return {entity["state"] for entity in home.call().values()}

    everything = {TEMPERATURE, HUMIDITY, TOUCH, RING, SPEECH, PRIVACY}
    check("six entities are discovered", lambda: home.call().keys() == everything and "unavailable" not in states())
    daemon.post("/sim/climate", {"temperature_c": 18.5, "humidity_pct": 61})
    check("the climate", lambda: home.shows(TEMPERATURE, state="18.5") and home.shows(HUMIDITY, state="61.0"))
    daemon.post("/sim/touch", {"seconds": 0.1})
    check("a tap is an event", lambda: home.shows(TOUCH, event_type="tap"))
    home.call("light", "turn_on", entity_id=RING, rgb_color=[255, 100, 0], brightness=128)
    check("the light sets the ring", lambda: set(body()["ring"]) == {"#803200"})
    check("and shows it", lambda: home.shows(RING, state="on", rgb_color=[255, 100, 0], brightness=128))
    daemon.post("/api/mood", {"mood": "calm"})
    check("a mood shows as an effect", lambda: home.shows(RING, effect="calm"))
    home.call("notify", "send_message", entity_id=SPEECH, message="The washing is done")
    check("a notification is spoken", lambda: body()["last_spoken"] == "The washing is done")
    home.call("switch", "turn_on", entity_id=PRIVACY)
    check("privacy is switched on", lambda: body()["private"] and home.shows(PRIVACY, state="on"))
    home.call("switch", "turn_off", entity_id=PRIVACY)
    check("but not off", lambda: "not off" in daemon.log.read_text() and body()["private"])
    for entity, shown in sorted(home.call().items()):
        print(f"      {entity:<40}{shown['state']} {shown.get('unit_of_measurement', '')}")

    broker.stop()
    check("without the broker all are unavailable", lambda: states() == {"unavailable"})
    broker.start()
    check("they return with it", lambda: "unavailable" not in states() and home.shows(PRIVACY, state="on"))
    daemon.kill()
    check("the last will makes all unavailable", lambda: states() == {"unavailable"})
    daemon.environment["ENGRAM_CLIMATE__ENABLED"] = "false"
    daemon.start()
    check(
        "a part that is switched off loses its entities",
        lambda: home.call().keys() == everything - {TEMPERATURE, HUMIDITY},
    )


def main(python):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="engram-bench-")))
        broker = mosquitto.Broker(folder).start()
        stack.callback(broker.stop)
        settings = {"ENGRAM_HOME_ASSISTANT__HOST": "127.0.0.1", "ENGRAM_HOME_ASSISTANT__PORT": str(broker.port)}
        daemon = Daemon(folder / "home", MODELS_FOLDER, "--body", "sim", **settings)
        stack.callback(daemon.stop)
        daemon.start(SECONDS)
        home = HomeAssistant(python, folder / "home-assistant", broker)
        stack.callback(home.close)
        print(f"Home Assistant {home.version}")
        run(home, daemon, broker)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
