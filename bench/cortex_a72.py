"""The main job with the aarch64 wheels on an emulated Cortex-A72, the Pi 4's core: look, be killed, restart, find.

It shows that nothing on that path needs an instruction which a Pi 4 lacks. Its times say nothing about a Pi's speed.
It needs Debian 12 with qemu-user, and uv. The arm64 system is unpacked into the folder given as an argument, or else
a temporary one, and the host's packages stay as they are. With ENGRAM_MODELS naming an empty folder, the models are
downloaded and prepared under emulation too.

Two options each replace the main job, and compare the emulated results with the host's. `--detectors` runs the two
detectors on one picture; they are too slow here for the daemon's deadlines. `--extras` runs the libraries of the `pi`,
`media` and `wake` extras, except rpi-ws281x, which has no wheel and is compiled on the Pi.
"""

import base64
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anyio

from bench.common import data_folder, json_lines, processes, report
from bench.photos import ID
from memory.base.boxes import overlap
from memory.models.catalogue import DETR, OWL_VIT, SPEECH_MODEL
from tests.support.daemon import Daemon, call
from tests.support.models import MODELS_FOLDER, fetch
from tests.support.waiting import until

ROOT = Path(__file__).parents[1]
PHOTOS = 4
PATIENCE_SECONDS = 1800
PIN_LIBRARIES = "gpiod, gpiozero, rpi_hardware_pwm, sysv_ipc"
PACKAGES = ["python3.11", "libstdc++6", "libgomp1"]
# onnxruntime reads this file, and crashes on the host's.
CORE = """processor\t: {}
BogoMIPS\t: 108.00
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""
# ldaddal wzr, wzr, [sp]; ret. An ARMv8.1 atomic: the kind of instruction that ends careless wheels on a Pi 4.
TOO_NEW = """
import ctypes, mmap, resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
page = mmap.mmap(-1, 4096, prot=7)
page.write(bytes.fromhex("ff03fff8 c0035fd6"))
ctypes.CFUNCTYPE(None)(ctypes.addressof(ctypes.c_char.from_buffer(page)))()
"""
# With so few memories a search scans them all, so Chroma is asked directly for the vectors that it was given.
ASK_CHROMA = """
import sys, chromadb
client = chromadb.PersistentClient(sys.argv[1], chromadb.Settings(anonymized_telemetry=False))
held = [(each, each.peek(1)) for each in client.list_collections()]
print(sum(each.query(one["embeddings"], n_results=1)["ids"] == [one["ids"]] for each, one in held))
"""
# DETR's names, and OWL-ViT's logit and box for a word that needs its text tower.
DETECT = """
import json, sys, numpy, pathlib
from memory.models.detectors import REGION, OwlWords, region_logits
from memory.pipeline.detect import examine
models, picture = map(pathlib.Path, sys.argv[1:])
names = sorted(one.name for one in examine("detr", models / "detr", picture).objects if one.score >= 0.97)
regions = numpy.frombuffer(examine("owl-vit", models / "owl-vit", picture).regions, REGION)
logits = region_logits(regions, OwlWords(models / "owl-vit").vector("brown bear"))
print(json.dumps([names, float(logits.max()), regions["box"][logits.argmax()].tolist()]))
"""
# One line of JSON for each thing that a library with machine code does.
USE_EXTRAS = """
import json, pathlib, sys, tempfile, av, numpy, simplejpeg
from PIL import Image, ImageDraw, ImageStat
from memory.readers.images.ocr import text_in
from memory.readers.read import read
from memory.readers.result import ResultBuilder
from workers.wake_word import WakeWord
from workers.whisper import Whisper
models, data = map(pathlib.Path, sys.argv[1:])
def tell(name, value):
    print(json.dumps([name, value]), flush=True)
def sound(name):
    resampler = av.AudioResampler("s16", "mono", 16000)
    frames = [part for frame in av.open(data / "speech" / name).decode(audio=0) for part in resampler.resample(frame)]
    return b"".join(frame.to_ndarray().tobytes() for frame in frames)
tell("simplejpeg", simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(numpy.full((64, 64, 3), 90, "u1")))[9, 9].tolist())
for name in ("text.pdf", "sheet.xlsx", "diagram.svg", "phone-3.heic"):
    with tempfile.TemporaryDirectory() as out:
        result = read(data / "formats" / name, name.split(".")[1], pathlib.Path(out), None, ocr=False)
        light = [round(ImageStat.Stat(Image.open(frame.path).convert("L")).mean[0]) for frame in result.frames]
        tell(name, {"characters": sum(len(section.text) for section in result.sections), "brightness": light})
ImageDraw.Draw(sign := Image.new("RGB", (320, 64), "white")).text((10, 10), "Spare key 42", "black", font_size=36)
tell("OCR", text_in(sign, ResultBuilder(data, None, True, ())))
tell("the wake word", WakeWord("alexa").hears(bytes(32000) + sound("wake/alexa-0.flac") + bytes(32000)))
tell("Whisper", Whisper(models / "whisper-base", 1).transcribe(sound("commands/02.flac")))
"""


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def unpack_debian(work):
    for folder in ("lists/partial", "cache/archives/partial", "root/proc"):
        (work / folder).mkdir(parents=True, exist_ok=True)
    (work / "status").touch()
    options = {
        "Dir::State::Lists": work / "lists",
        "Dir::State::status": work / "status",
        "Dir::Cache": work / "cache",
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Debug::NoLocking": 1,
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
    run(*apt, "update")
    run(*apt, "install", "--download-only", "--no-install-recommends", *PACKAGES)
    for package in (work / "cache/archives").glob("*.deb"):
        run("dpkg", "-x", package, work / "root")
    (work / "root/proc/cpuinfo").write_text("".join(CORE.format(number) for number in range(4)))


def install_wheels(work):
    target = ["--target", work / "site", "--python-version", "3.11", "--python-platform", "aarch64-manylinux_2_36"]
    wanted = ["--only-binary", ":all:", "-r", ROOT / "pyproject.toml", "-c", ROOT / "constraints.txt"]
    (work / "excluded.txt").write_text("rpi-ws281x\n")
    extras = ["--extra=pi", "--extra=media", "--extra=wake", "--excludes", work / "excluded.txt"]
    run("uv", "pip", "install", "--quiet", *target, *wanted, *extras)


def write_interpreter(work, cpu):
    """A script that stands for the emulated Python. `-0` makes it `sys.executable`, so workers are emulated too."""
    root = work / "root"
    script = root / f"usr/bin/python-{cpu}"
    emulator = ["nice", "-n19", "qemu-aarch64", "-cpu", cpu, "-L", root, "-0", script, root / "usr/bin/python3.11"]
    path = shlex.quote(f"{ROOT}{os.pathsep}{work / 'site'}")
    script.write_text(f'#!/bin/sh\nPYTHONPATH={path} exec {shlex.join(map(str, emulator))} "$@"\n')
    script.chmod(0o755)
    return script


def require(name, holds, value):
    report(name, value)
    if not holds:
        sys.exit("Failed.")


async def search(client, query):
    return re.findall(r"^\w+_\w{12}", await call(client, "search", query=query), re.M)


async def main_job(daemon, folder):
    photos = sorted(json_lines(folder / "captions.jsonl"), key=lambda photo: photo["file"])[:PHOTOS]
    async with daemon.start(PATIENCE_SECONDS).client() as client:
        ids = [ID.search(await call(client, "look"))[0] for _ in photos]
        await call(client, "remember", text="The spare key lies under the blue flowerpot")
    daemon.kill()
    report("jobs waiting after SIGKILL", daemon.start(PATIENCE_SECONDS).get("/api/status")["pending"])
    while daemon.get("/api/status")["pending"]:
        await anyio.sleep(10)
    async with daemon.client() as client:
        first = returned = 0
        for photo, memory_id in zip(photos, ids, strict=True):
            first += (await search(client, photo["captions"][0]))[:1] == [memory_id]
            picture = (await client.call_tool("get", {"ids": [memory_id]})).content[-1]
            returned += base64.b64decode(picture.data) == (folder / photo["file"]).read_bytes()
        require("right picture first", first == PHOTOS, f"{first} of {PHOTOS}")
        require("get returns the very bytes", returned == PHOTOS, f"{returned} of {PHOTOS}")
        best = (await search(client, "how can I unlock my door"))[0]
        require("the note is found in other words", best.startswith("note_"), best)
    until(lambda: len(list(daemon.home.glob("chroma/*/header.bin"))) == 2, PATIENCE_SECONDS, "Chroma to be filled")
    programs = [Path(process.exe()).name for process in processes(daemon)]
    require("daemon and workers run on", all("qemu" in program for program in programs), ", ".join(programs))
    status = daemon.get("/api/status")
    require("failed jobs and problems", not status["failed"] and not status["problems"], status["problems"] or "none")


def compare_detectors(python, picture):
    fetch(DETR, OWL_VIT)
    (names, logit, box), (host_names, host_logit, host_box) = (
        json.loads(subprocess.check_output([each, "-c", DETECT, MODELS_FOLDER, picture], cwd=ROOT))
        for each in (python, sys.executable)
    )
    require("DETR finds, here / on the host", names and names == host_names, f"{names} / {host_names}")
    require("OWL-ViT's logit, here / on the host", abs(logit - host_logit) < 0.5, f"{logit:.2f} / {host_logit:.2f}")
    require("its two boxes overlap by", overlap(box, host_box) > 0.9, f"{overlap(box, host_box):.2f}")


def compare_extras(python, data):
    fetch(SPEECH_MODEL)
    loading = subprocess.run([python, "-c", f"import {PIN_LIBRARIES}"]).returncode
    require("exit status of loading the pins' libraries", loading == 0, loading)
    arguments = ["-c", USE_EXTRAS, MODELS_FOLDER, data]
    expected = subprocess.check_output([sys.executable, *arguments], cwd=ROOT).splitlines()
    with subprocess.Popen([python, *arguments], cwd=ROOT, stdout=subprocess.PIPE) as emulated:
        for name, on_the_host in map(json.loads, expected):
            _, here = json.loads(emulated.stdout.readline() or "[null, null]")
            require(f"{name}, here / on the host", here and here == on_the_host, f"{here} / {on_the_host}")
    require("exit status", emulated.returncode == 0, emulated.returncode)


def main():
    kept = [argument for argument in sys.argv[1:] if argument not in ("--detectors", "--extras")]
    folder = data_folder("photos")
    if missing := [tool for tool in ("apt-get", "qemu-aarch64", "uv") if not shutil.which(tool)]:
        sys.exit(f"This needs Debian 12 with qemu-user, and uv; {missing[0]} is missing.")
    with tempfile.TemporaryDirectory(prefix="engram-a72-") as scratch:
        work = Path(kept[0] if kept else scratch).absolute()
        unpack_debian(work)
        install_wheels(work)
        python, newer = write_interpreter(work, "cortex-a72"), write_interpreter(work, "max")
        ends = [subprocess.run([each, "-c", TOO_NEW], capture_output=True).returncode for each in (python, newer)]
        require("control: an ARMv8.1 instruction, here / on a newer core", ends == [-4, 0], f"exit status {ends}")
        if "--extras" in sys.argv:
            compare_extras(python, folder.parent)
        if "--detectors" in sys.argv:
            compare_detectors(python, folder / "images/000000000285.jpg")
        if {"--extras", "--detectors"} & set(sys.argv):
            report("CPU", f"{sum(os.times()[:4]):.0f} s")
            return

        began = time.monotonic()
        arguments = ["--body", "sim", "--camera-source", folder / "images"]
        daemon = Daemon(Path(scratch) / "home", MODELS_FOLDER, *arguments, command=[python, "-m", "engram"])
        subprocess.run([*daemon.command, "models"], env=daemon.environment, check=True, stdout=subprocess.DEVNULL)
        try:
            anyio.run(main_job, daemon, folder)
        except BaseException:
            print(daemon.log.read_text(), file=sys.stderr)
            raise
        finally:
            daemon.stop()
        answering = subprocess.check_output([python, "-c", ASK_CHROMA, daemon.home / "chroma"], text=True).strip()
        require("Chroma collections that find their own vector", answering == "2", f"{answering} of 2")
        report("emulated run, wall clock", f"{time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
