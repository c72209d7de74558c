"""The doctor on a Pi with no daemon: the real drivers and libraries, over stand-ins for the lowest layer."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from body import BodySettings, machine
from engram.doctor.boot import check_boot, read_boot_config
from engram.doctor.findings import diagnosis

ON_A_PI = machine.is_raspberry_pi()


def test_a_healthy_pi_has_no_fault_and_gets_its_devices_back(pi, doctor, sysfs, wire, pins):
    pi.fit("tail", "ring", "touch")
    report = doctor()
    assert (report.faults, set(report.of("warning"))) == ({}, {"models"})
    assert {"board", "power", "boot", "groups", "tail", "ring", "touch"} <= set(report.of("ok"))
    assert "switched off" in report.of("note")["camera"]
    assert (sysfs.pulses(), wire.cleanups) == ([], 1)
    machine.lock_devices().close()


def test_no_overlay(pi, doctor, sysfs):
    pi.fit("tail")
    pi.boot("dtparam=audio=on\n")
    sysfs.overlay = False
    report = doctor()
    assert "hardware PWM is not enabled. -> Add dtoverlay=pwm,pin=12,func=4 to /boot/firmware" in report.faults["tail"]
    assert "needs dtoverlay=pwm,pin=12,func=4" in report.faults["boot"]
    assert "dtparam=audio=on to off" in report.of("warning")["boot"]


def test_an_overlay_on_another_pin_which_the_driver_cannot_notice(pi, doctor, sysfs):
    pi.fit("tail")
    pi.boot("dtoverlay=pwm\n")
    (fault,) = doctor().faults.values()
    assert "in place of any other dtoverlay=pwm line" in fault


def test_a_line_that_awaits_a_reboot(pi, doctor, wire):
    pi.fit("ring")
    (pi.root / "dev/spidev0.0").unlink()
    wire.init_code = -13
    assert "not in effect: there is no /dev/spidev0.0. -> Reboot" in doctor().faults["boot"]


def test_a_missing_group(pi, doctor, sysfs):
    pi.fit("tail")
    pi.groups["gpio"].remove("ada")
    sysfs.permitted = False
    faults = doctor().faults
    assert "ada is not in the group gpio" in faults["groups"]
    assert "-> Run `sudo usermod -aG gpio ada`, then log out" in faults["groups"]
    assert "-> Put the user in the gpio group" in faults["tail"]


def test_a_login_older_than_its_group(pi, doctor, sysfs):
    pi.fit("tail")
    pi.login_groups = []
    assert "after this login began. -> Log out and in again" in doctor().faults["groups"]


def test_a_stopped_service_is_a_fault_and_its_user_and_parts_are_still_checked(pi, doctor, sysfs):
    pi.fit("tail")
    pi.install()
    pi.groups["gpio"].remove("engram")
    report = doctor()
    assert "sudo systemctl start engram" in report.faults["daemon"]
    assert "`sudo usermod -aG gpio engram`, then run `sudo systemctl restart engram`" in report.faults["groups"]
    assert "tail" in report.of("ok")


def test_a_memory_limit_that_the_kernel_ignores(pi, doctor):
    assert not any("limit" in doctor().of(level) for level in ("ok", "warning"))  # Only the service has one.
    pi.install()
    assert "limit" in doctor().of("ok")
    pi.write("sys/fs/cgroup/cgroup.controllers", "cpuset cpu io pids\n")
    assert "memory limit does nothing. -> Add cgroup_enable=memory to" in doctor().of("warning")["limit"]
    pi.write("boot/firmware/cmdline.txt", "rootwait cgroup_enable=memory\n")
    assert "-> Reboot" in doctor().of("warning")["limit"]


def test_a_busy_pin(pi, doctor, pins):
    from gpiozero import LED

    pi.fit("touch")
    with LED(17):
        fault = doctor().faults["touch"]
    assert "GPIO17 cannot be used" in fault
    assert "-> Stop the program or remove the overlay that holds it, which `gpioinfo` names" in fault


def test_no_camera(pi, doctor, lowest_layer):
    pytest.importorskip("picamera2")
    pi.fit("camera")
    cause, remedy = doctor().faults["camera"].split(" -> ")
    assert "no camera was found" in cause
    assert "reseat the ribbon cable" in remedy
    assert "camera.enabled = false" in remedy


@pytest.mark.skipif(ON_A_PI, reason="needs a board that the library does not know")
def test_an_unknown_board(pi, doctor):
    pytest.importorskip("rpi_ws281x")
    pi.fit("ring")
    pi.write("proc/device-tree/model", "Raspberry Pi 5 Model B Rev 1.0\0")
    report = doctor()
    assert "does not know this board. -> It needs a Raspberry Pi 4 or older" in report.faults["ring"]
    assert "Raspberry Pi 5 Model B Rev 1.0 is not the Pi 4" in report.of("warning")["board"]


@pytest.mark.skipif(not (shutil.which("aplay") and shutil.which("espeak-ng")), reason="needs aplay and espeak-ng")
def test_no_sound_card(pi, doctor, monkeypatch):
    pi.fit("voice")
    pi.write("proc/asound/cards", "--- no soundcards ---\n")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(pi.write("alsa.conf", "pcm.default { type hw card nope }\n")))
    faults = doctor().faults
    assert "There is no sound card. -> For the amplifier, add dtoverlay=max98357a,no-sdmode" in faults["sound"]
    assert "aplay cannot play on 'default'" in faults["voice"]
    assert "set voice.device to a name from `aplay -L`" in faults["voice"]


def test_the_speaker_is_picked_out_from_among_hdmi_outputs(pi, doctor):
    pi.fit("voice")
    pi.write("proc/asound/cards", " 0 [vc4hdmi0       ]: vc4-hdmi\n 1 [MAX98357A      ]: simple-card\n")
    assert "voice.device plughw:CARD=MAX98357A" in doctor().of("warning")["sound"]


@pytest.mark.parametrize(
    ("alarm", "flags", "level", "words"),
    [
        ("1", "", "fault", "right now. -> Use a 5.1 V, 3 A supply"),
        ("0", "0x50005", "fault", "right now"),
        ("0", "0x50000", "fault", "has occurred since the boot"),
        ("0", "0x80000", "warning", "heat sink"),
        ("0", "", "ok", "at present"),
        ("", "", "warning", "not checked"),
    ],
)
def test_power(pi, doctor, alarm, flags, level, words):
    pi.write("sys/class/hwmon/hwmon1/in0_lcrit_alarm", alarm)
    pi.throttled(flags)
    assert words in doctor().of(level)["power"]


def test_devices_held_by_another_daemon_are_one_fault(pi, doctor):
    with machine.lock_devices():
        (fault,) = doctor().faults.values()
    assert "another Engram daemon on this machine has the devices. -> Use that one" in fault


def boot_findings(pi, extra, **settings):
    path = pi.write("boot/firmware/config.txt", pi.boot_lines + extra)
    found = check_boot(read_boot_config(path, "Raspberry Pi 4 Model B"), BodySettings(**settings), pi.root)
    return [f"{each.text} -> {each.remedy}" for each in found if each.level != "ok"]


@pytest.mark.parametrize(
    ("extra", "settings", "cause", "remedy"),
    [
        ("dtoverlay=w1-gpio", {}, "GPIO4 is claimed by dtoverlay=w1-gpio and by climate.pin", "remove dtoverlay=w1"),
        ("dtoverlay=dht11", {}, "GPIO4 is claimed by dtoverlay=dht11 and", 'climate.driver = "kernel"'),
        ("dtoverlay=pwm", {}, "GPIO18 is claimed by dtoverlay=max98357a,no-sdmode and by", "remove dtoverlay=pwm and"),
        ("dtoverlay=gpio-fan", {}, "GPIO12 is claimed by dtoverlay=pwm,pin=12,func=4 and", "remove dtoverlay=gpio-fan"),
        ("[pi4]\ndtoverlay=gpio-ir:gpio_pin=17 # remote", {}, "GPIO17 is claimed by", "set touch.pin"),
        ("", {"touch": {"pin": 9}}, "GPIO9 is claimed by dtparam=spi=on and by touch.pin", "set touch.pin"),
        ("dtparam=spi=off", {}, "The ring needs dtparam=spi=on", "reboot"),
        ("", {"climate": {"driver": "kernel"}}, "needs dtoverlay=dht11,gpiopin=4", "reboot"),
        ("core_freq=550", {}, "core clock", "core_freq_min=500"),
    ],
)
def test_boot_lines_that_clash(pi, extra, settings, cause, remedy):
    (found,) = boot_findings(pi, extra, **settings)
    assert cause in found.partition("->")[0]
    assert remedy in found.partition("->")[2]


def test_audio_off_after_the_stock_display_overlay_goes_to_that_overlay(pi):
    pi.boot(f"dtparam=audio=on\ndtoverlay=vc4-kms-v3d\n{pi.boot_lines}")
    assert boot_findings(pi, "") == []
    pi.boot(pi.boot_lines.replace("\ndtoverlay=\n", "\n"))
    jack, hdmi = boot_findings(pi, "")
    assert jack.startswith("The 3.5 mm jack is on")
    assert "switches off HDMI sound and not the 3.5 mm jack. -> Run the installer again" in hdmi


def test_the_amplifier_takes_the_climate_pin_by_default(pi):
    pi.boot(pi.boot_lines.replace(",no-sdmode", ""))
    (found,) = boot_findings(pi, "")
    assert "GPIO4 is claimed by dtoverlay=max98357a and by climate.pin. -> Either write dtoverlay=max98357a,no" in found


@pytest.mark.parametrize(
    "extra",
    [
        "",
        "#dtoverlay=w1-gpio",
        "[pi5]\ndtoverlay=w1-gpio",
        "[none]\ndtparam=spi=off",
        "dtoverlay=w1-gpio\ndtparam=gpiopin=22",
        "dtoverlay=vc4-kms-v3d,audio=off",
    ],
)
def test_boot_lines_that_do_no_harm(pi, extra):
    assert boot_findings(pi, extra) == []


def test_included_files_are_read_and_a_loop_of_them_ends(pi):
    pi.write("boot/firmware/more.txt", "dtoverlay=w1-gpio\ninclude more.txt\ninclude absent.txt\n")
    (found,) = boot_findings(pi, "include more.txt")
    assert found.startswith("GPIO4 is claimed")


WORDS = ["dtoverlay=", "dtparam=", "pwm", "max98357a", "pin=", "spi", "include ", *"\n,=[]:#²9"]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4)).map("".join))
def test_any_boot_file_is_read(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "config.txt"
    path.write_text(text, encoding="utf-8")
    assert check_boot(read_boot_config(path, "Raspberry Pi 4"), BodySettings(), path.parent)


def test_a_semicolon_in_a_librarys_words_does_not_begin_the_remedy():
    found = diagnosis("voice", "It fails:", "it cannot play (busy; try later); close the other program")
    assert (found.text, found.remedy) == ("It fails: it cannot play (busy; try later).", "Close the other program.")
