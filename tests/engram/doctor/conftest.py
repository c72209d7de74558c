import grp
import json
import os
import pwd
import uuid
from pathlib import Path

import pytest
from click.testing import CliRunner

from body import machine
from body.parts import PARTS
from engram import config_file
from engram.cli import engram
from engram.client import paths
from engram.doctor import pi as pi_checks

BOOT_LINES = (Path(__file__).parents[3] / "hardware/config.txt").read_text(encoding="utf-8")


class Report:
    def __init__(self, result):
        self.printed, self.asked = result.stdout, result.stderr
        self.data = json.loads(result.stdout)
        assert result.exit_code == bool(self.of("fault"))
        assert all(each["remedy"] for each in self.data["findings"] if each["level"] in ("warning", "fault"))

    def of(self, level):
        """Each topic's findings, with their remedies, as one text."""
        found = {}
        for each in self.data["findings"]:
            if each["level"] == level:
                found[each["topic"]] = f"{found.get(each['topic'], '')}{each['text']} -> {each['remedy']}\n"
        return found

    @property
    def faults(self):
        return self.of("fault")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ENGRAM_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("ENGRAM_MODELS", str(tmp_path / "no-models"))
    monkeypatch.setattr(paths, "SERVICE", tmp_path / "service.json")
    monkeypatch.setattr(machine, "LOCK_ADDRESS", f"\0engram-test-{uuid.uuid4()}")
    monkeypatch.setattr(machine, "BOARD_MODEL", tmp_path / "root/proc/device-tree/model")
    monkeypatch.setattr(machine, "CPU_INFO", tmp_path / "root/proc/cpuinfo")
    return tmp_path / "home"


@pytest.fixture
def run(home):
    def run(*arguments, answers=(), **environment):
        typed = "".join(f"{answer}\n" for answer in answers)
        return CliRunner().invoke(engram, ["doctor", *arguments], typed, environment, catch_exceptions=False)

    return run


@pytest.fixture
def doctor(run):
    return lambda *arguments, **options: Report(run("--json", *arguments, **options))


class Pi:
    """The files and accounts of a healthy Pi 4, with no part switched on."""

    def __init__(self, folder, monkeypatch):
        self.root, self.home, self._monkeypatch = folder / "root", folder / "home", monkeypatch
        self.groups = {name: ["ada", "engram"] for name in pi_checks.GROUPS}
        self.login_groups = [100, 101, 102, 103]
        self.boot(BOOT_LINES)
        self.write("proc/device-tree/model", "Raspberry Pi 4 Model B Rev 1.4\0")
        self.write("proc/asound/cards", " 0 [MAX98357A      ]: simple-card - MAX98357A\n       MAX98357A\n")
        self.write("sys/class/hwmon/hwmon1/name", "rpi_volt\n")
        self.write("sys/class/hwmon/hwmon1/in0_lcrit_alarm", "0\n")
        self.write("sys/class/pwm/pwmchip0/npwm", "2\n")
        self.write("sys/fs/cgroup/cgroup.controllers", "cpuset cpu io memory pids\n")
        self.write("dev/spidev0.0", "")
        self.throttled("0x0")
        monkeypatch.setenv("PATH", str(self.root / "bin"), prepend=os.pathsep)
        monkeypatch.setattr(pi_checks, "ROOT", self.root)
        monkeypatch.setattr(pwd, "getpwnam", lambda name: pwd.struct_passwd((name, "x", 1000, 1000, "", "/", "")))
        monkeypatch.setattr(pwd, "getpwuid", lambda _: pwd.getpwnam("ada"))
        monkeypatch.setattr(os, "getgroups", lambda: self.login_groups)
        monkeypatch.setattr(grp, "getgrall", self._groups)
        self.fit()

    def _groups(self):
        return [grp.struct_group((name, "x", gid, users)) for gid, (name, users) in enumerate(self.groups.items(), 100)]

    def write(self, relative, text):
        (path := self.root / relative).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def boot(self, text):
        self.boot_lines = text
        self.write("boot/firmware/config.txt", text)

    def throttled(self, flags):
        self.write("bin/vcgencmd", f"#!/bin/sh\necho throttled={flags}\n").chmod(0o755)

    def fit(self, *parts, **settings):
        """Only these parts are switched on. A setting is written as tail__pin."""
        values = {f"{part}.enabled": part in parts for part in PARTS}
        config_file.set_values(self.home, values | {key.replace("__", "."): each for key, each in settings.items()})

    def install(self):
        self._monkeypatch.delenv("ENGRAM_HOME")
        self._monkeypatch.setenv("XDG_DATA_HOME", str(self.root / "login"))
        record = {"home": str(self.home), "models": str(self.root / "models"), "user": "engram", "group": "engram"}
        paths.SERVICE.write_text(json.dumps(record))


@pytest.fixture
def pi(home, tmp_path, monkeypatch):
    return Pi(tmp_path, monkeypatch)
