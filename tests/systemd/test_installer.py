"""The unit, the boot files and the installer's refusals. bench/installer runs the whole installer."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram.doctor.boot import read_boot_config

CLONE = Path(__file__).parents[2]
boot_config = SimpleNamespace(**runpy.run_path(str(CLONE / "systemd" / "boot_config.py")))
TEMPLATE = CLONE / "hardware" / "config.txt"
STOCK = {
    "config.txt": b"# caf\xe9\r\ndtparam=audio=on\r\ndtoverlay=vc4-kms-v3d\r\n[cm4]\r\notg_mode=1\r\n",
    "cmdline.txt": b"root=/dev/a rootwait\n",
}


def run(*command, **environment):
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@needs("systemd-analyze")
def test_the_unit_is_valid_and_hardened(tmp_path):
    unit = tmp_path / "engram.service"
    unit.write_text((CLONE / "systemd" / unit.name).read_text().replace("/opt/engram/venv", sys.prefix))
    verified = run("systemd-analyze", "verify", unit)
    assert (verified.returncode, [line for line in verified.stderr.splitlines() if "engram" in line]) == (0, [])
    assert run("systemd-analyze", "security", "--offline=true", "--threshold=30", unit).returncode == 0


def test_swap_is_no_way_round_the_memory_limit():
    lines = (CLONE / "systemd" / "engram.service").read_text().splitlines()
    assert [line for line in lines if line.startswith("Memory")] == ["MemoryMax=1700M", "MemorySwapMax=0"]


@needs("shellcheck")
def test_the_scripts_pass_shellcheck():
    assert run("shellcheck", CLONE / "systemd" / "install", *CLONE.glob("bench/installer*")).stdout == ""


@needs("dpkg")
def test_a_32_bit_system_is_refused_by_name_and_a_dry_run_tells_the_plan(tmp_path):
    (tmp_path / "dpkg").write_text("#!/bin/sh\necho armhf\n")
    (tmp_path / "dpkg").chmod(0o755)
    installer = [CLONE / "systemd" / "install", "--dry-run"]
    refused = run(*installer, PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert (refused.returncode, "32-bit system (armhf)" in refused.stderr, refused.stdout) == (1, True, "")
    assert run(*installer, "--tsl").returncode == 2
    assert "no file" in run(*installer, "--certificate", tmp_path / "missing.pem").stderr
    assert "config set server.tls true" in run(*installer, "--tls").stdout


def test_the_boot_files_are_changed_once_backed_up_and_restored(tmp_path):
    def edit(*arguments):
        done = run(sys.executable, boot_config.__file__, tmp_path, *arguments)
        assert done.returncode == 0, done.stderr
        return [Path(line).name for line in done.stdout.splitlines()]

    def files(suffix=""):
        return {name: (tmp_path / f"{name}{suffix}").read_bytes() for name in STOCK}

    for name, text in STOCK.items():
        (tmp_path / name).write_bytes(text)
    assert (edit("--add", TEMPLATE, "--dry-run"), files()) == (list(STOCK), STOCK)
    assert (edit("--add", TEMPLATE), edit("--add", TEMPLATE)) == (list(STOCK), [])
    assert TEMPLATE.read_bytes() in files()["config.txt"]
    assert b"\ndtparam=audio=on" not in files()["config.txt"]
    assert files()["cmdline.txt"] == b"root=/dev/a rootwait cgroup_enable=memory\n"

    (tmp_path / "config.toml").write_text('[climate]\ndriver = "kernel"\npin = 22\n[tail]\nenabled = false\n')
    assert edit("--add", TEMPLATE, "--settings", tmp_path / "config.toml") == ["config.txt"]
    lines = files()["config.txt"].splitlines()
    assert {b"dtoverlay=dht11,gpiopin=22", b"dtparam=audio=on", b"#dtoverlay=pwm,pin=12,func=4"} <= set(lines)
    assert (edit(), files(), files(boot_config.BACKUP)) == (list(STOCK), STOCK, STOCK)


def test_the_jack_is_switched_off_and_hdmi_keeps_its_sound(tmp_path):
    path = tmp_path / "config.txt"
    path.write_text(boot_config.with_engram("dtparam=audio=on\ndtoverlay=vc4-kms-v3d\n", TEMPLATE.read_text()))
    block = path.read_text().partition(boot_config.BEGIN)[2].splitlines()
    assert next(line for line in block if line.startswith("dt")) == "dtoverlay="
    config = read_boot_config(path, "Raspberry Pi 4 Model B")
    assert (config.parameters["audio"], config.overlays[0].parameters) == ("off", {})


def test_an_empty_overlay_is_never_the_first_since_that_would_switch_off_a_hat():
    written = boot_config.with_engram("dtparam=audio=on\n#dtoverlay=vc4-kms-v3d\n", TEMPLATE.read_text())
    assert "dtoverlay=" not in written.splitlines()


AUDIO_LINES = ["dtparam=audio=on\n", " dtparam=audio=on\r\n", "#dtparam=audio=on\n"]
LINES = st.lists(st.sampled_from([*AUDIO_LINES, "dtoverlay=vc4-kms-v3d\n", "[pi5]\n", "\n"]))


@given(LINES.map("".join), LINES.map("".join))
def test_the_owners_lines_outlive_an_upgrade_and_an_uninstall(before, added_later):
    lines = TEMPLATE.read_text()
    upgraded = boot_config.with_engram(boot_config.with_engram(before, lines) + added_later, lines)
    assert boot_config.with_engram(upgraded, lines) == upgraded
    assert boot_config.without_engram(upgraded) == before + added_later


@pytest.mark.parametrize(
    ("microphone", "overlay"),
    [({"enabled": True}, "max98357a,no-sdmode"), ({"enabled": True, "driver": "i2s"}, "googlevoicehat-soundcard")],
)
def test_an_i2s_microphone_replaces_the_amplifiers_overlay(microphone, overlay):
    lines = boot_config.wanted_lines(TEMPLATE.read_text(), {"microphone": microphone}).splitlines()
    assert [line for line in lines if re.match(r"dtoverlay=(?!pwm|$)", line)] == [f"dtoverlay={overlay}"]
