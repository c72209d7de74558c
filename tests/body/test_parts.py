"""A new body part is its own file and one row: a copy of the package gets both, and everything knows the part."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUZZER = """
import threading

from body.errors import DriverError
from body.part import Part
from body.part_settings import PartSettings


class BuzzerSettings(PartSettings):
    pin: int = 22


class Buzzer(Part):
    def __init__(self, context, open_driver):
        super().__init__(context)
        self.stepped, self.closed, self._open_driver = threading.Event(), False, open_driver
        self._add_loop(self._step)

    def _step(self):
        try:
            self.driver = self._open_driver()
        except DriverError as error:
            self._health.fail(error)
        self.stepped.set()

    def close(self):
        self.closed = True


def unplugged(settings, clock):
    raise DriverError(f"nothing is on GPIO{settings.pin}; plug it in")
"""
ROW = """from body import buzzer
PARTS = {
    "buzzer": PartType("toy buzzer", buzzer.BuzzerSettings, buzzer.Buzzer, buzzer.unplugged, lambda _: "simulated",
                       ("gpio",), "It buzzes."),
"""
SIMULATED = """
from body import Body, BodySettings
body = Body(BodySettings(mode="sim", voice={"enabled": False}))
body.start()
buzzer = body.parts["buzzer"]
buzzer.stepped.wait(30)
body.close()
print(body.state().parts["buzzer"], buzzer.driver, buzzer.closed)
"""
ENGRAM = """
import uuid
from body import machine
from engram.__main__ import main
from engram.client import paths
machine.LOCK_ADDRESS = f"\\0engram-test-{uuid.uuid4()}"
paths.SERVICE = paths.data_home() / "no-service.json"
main()
"""


@pytest.fixture
def python(tmp_path):
    body = shutil.copytree(ROOT / "body", tmp_path / "body")
    (body / "buzzer.py").write_text(BUZZER)
    (body / "parts.py").write_text((body / "parts.py").read_text().replace("PARTS = {\n", ROW))
    (tmp_path / "home").mkdir()
    environment = {"PATH": os.defpath, "HOME": tmp_path, "ENGRAM_HOME": tmp_path / "home", "PYTHONPATH": ROOT}
    return lambda *arguments: subprocess.run(
        [sys.executable, "-c", *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120
    )


def test_the_body_builds_runs_and_closes_it(python):
    assert python(SIMULATED).stdout == "ok simulated True\n"


def test_the_settings_and_the_doctor_know_it(python, tmp_path):
    assert "both use GPIO17" in python(ENGRAM, "config", "set", "buzzer.pin", "17").stderr
    off = "".join(f"{part}.enabled = false\n" for part in ("camera", "tail", "ring", "touch", "climate", "voice"))
    (tmp_path / "home" / "config.toml").write_text(f'body.mode = "pi"\nbuzzer.pin = 23\n{off}')
    findings = json.loads(python(ENGRAM, "doctor", "--json", "--part", "buzzer").stdout)["findings"]
    assert [finding["text"] for finding in findings if finding["topic"] == "buzzer"] == [
        "The toy buzzer is not working: nothing is on GPIO23.",
        "The toy buzzer has no guided trial.",
    ]
