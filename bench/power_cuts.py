"""Cuts the power to a recorded ext4 disk at many points, and checks that no acknowledged write is lost. x86 Linux only.

    apt-get install qemu-system-x86 busybox-static cpio kmod e2fsprogs eatmydata
    apt-get download linux-image-VERSION-amd64 && dpkg-deb -x linux-image-*.deb KERNEL
    python -m bench.power_cuts KERNEL [--cuts 200] [--writes 150] [--seed 1] [--recording FOLDER]
                                      [--no-sync] [--ignore-flushes]

`bench.power_cuts_guest` runs the daemon once in QEMU, which logs each write and flush that reaches the disk. A cut
keeps what the log has before its last flush, and none or some of the blocks after it, as a disk's cache might. This
machine then recovers the file system, starts the daemon on it and applies the checks of `bench.faults`.
FOLDER keeps the recording, and one that is there already is used again.

The checks must fail with `--no-sync`, under which every fsync in the guest does nothing, and with `--ignore-flushes`,
which replays the log on a disk that obeys only one flush in fifty.
"""

import argparse
import copy
import multiprocessing
import os
import pickle
import random
import shutil
import sqlite3
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench import audit, power_cuts_guest
from bench.common import report
from bench.power_cuts_guest import BLOCK, FILE_SYSTEM_BYTES, SETTINGS
from engram.cli import engram
from engram.daemon import serve  # noqa: F401 - loaded once, before the daemons are forked
from tests.support.daemon import Daemon

# The log has the format of Linux's dm-log-writes.
SECTOR, LOG_MAGIC, FLUSH_FLAG, DISCARD_FLAG = 512, 0x6A736677736872, 1, 4


class ForkedDaemon(Daemon):
    """`engram serve` without the time that its imports take, which would be most of each cut's."""

    def launch(self):
        self.log.write_text("")
        self.process = process = multiprocessing.get_context("fork").Process(target=self._serve)
        process.poll, process.wait = lambda: process.exitcode, process.join
        process.start()

    def _serve(self):
        os.environ.update(self.environment)
        for descriptor in (1, 2):
            os.dup2(os.open(self.log, os.O_WRONLY | os.O_APPEND), descriptor)
        engram(["serve", "--port", "0", *self.arguments])


def read_log(path):
    """Yields ("flush", None), ("block", (offset, bytes)) and ("marker", the number of acknowledged writes)."""
    with path.open("rb") as log:
        magic, _, entries, sector_size = struct.unpack_from("<QQQI", log.read(SECTOR))
        assert (magic, sector_size) == (LOG_MAGIC, SECTOR), "this is not QEMU's log of writes"
        for _ in range(entries):
            sector, sectors, flags = struct.unpack_from("<QQQ", log.read(SECTOR))
            assert not flags & DISCARD_FLAG, "the guest's disk should offer no discard"
            offset, data = sector * SECTOR, log.read(sectors * SECTOR)
            if flags & FLUSH_FLAG:
                yield "flush", None
            elif offset >= FILE_SYSTEM_BYTES:
                yield "marker", int.from_bytes(data, "little")
            else:
                yield from (("block", (offset + at, data[at : at + BLOCK])) for at in range(0, len(data), BLOCK))


def choose_cuts(log, count, chance):
    """The share of unflushed blocks that survives, for each chosen place in the log.

    A third come just after an acknowledgement and keep none. The rest come before a flush, or anywhere, and keep some.
    """
    markers = [place for place, (kind, _) in enumerate(log) if kind == "marker"]
    serving = range(markers[0], len(log) - 1)
    cuts = dict.fromkeys(chance.sample(markers, min(count // 3, len(markers))), 0.0)
    before_flushes = [place for place in serving if log[place + 1][0] == "flush"]
    for places, number in ((before_flushes, count // 3), (serving, count)):
        free = [place for place in places if place not in cuts]
        cuts |= {place: chance.random() for place in chance.sample(free, min(number, count - len(cuts), len(free)))}
    return cuts


def disks_after(log, cuts, flushed, chance):
    """Yields an image for each cut, and how many writes had been acknowledged. `flushed` begins as the empty disk."""
    cached, acknowledged, image = [], 0, flushed.with_name("cut.img")
    for place, (kind, value) in enumerate(log):
        if kind == "marker":
            acknowledged = value
        elif kind == "block":
            cached.append(value)
        else:
            write_blocks(flushed, cached)
            cached = []
        if place in cuts:
            copy_image(flushed, image)
            write_blocks(image, [block for block in cached if chance.random() < cuts[place]])
            yield image, acknowledged


def copy_image(source, target):
    subprocess.run(["cp", "--sparse=always", source, target], check=True)


def write_blocks(image, blocks):
    with image.open("r+b") as file:
        for offset, data in blocks:
            file.seek(offset)
            file.write(data)


def faults_of(image, writer, interrupted):
    """Repairs the file system as a boot would, starts the daemon on a copy of its folder, and checks what it holds."""
    if (checked := subprocess.run(["e2fsck", "-p", image], capture_output=True, text=True)).returncode > 1:
        yield f"the file system needs repair by hand: {checked.stdout}"
        return
    shutil.rmtree(home := image.with_name("home"), ignore_errors=True)
    subprocess.run(["debugfs", "-R", f"rdump /home {image.parent}", image], check=True, capture_output=True)
    (home / "address.json").unlink(missing_ok=True)  # The guest's process id could by chance be the new daemon's.
    daemon = ForkedDaemon(home, "none", "--body", "none", **SETTINGS)
    try:
        daemon.start(seconds=300).get("/api/status")
    except AssertionError as error:
        yield f"no start: {str(error)[-300:]}"
        return
    finally:
        daemon.process.kill()
        daemon.process.join()
        daemon.stop()
    yield from (f"damaged: the database was set aside in {aside.name}" for aside in home.glob("damaged-*"))
    try:
        contents = audit.Contents(home)
        yield from audit.cut_writes(contents, [writer], interrupted)
        yield from audit.acknowledged(contents, [writer])
        yield from audit.files(home, set())
    except sqlite3.DatabaseError as error:
        yield f"damaged: {error}"
    yield from audit.integrity(home)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kernel", type=Path, help="a folder with Debian's boot/ and lib/modules/")
    for name, default in (("cuts", 200), ("writes", 150), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--no-sync", action="store_true")
    parser.add_argument("--ignore-flushes", action="store_true")
    parser.add_argument("--recording", type=Path)
    options = parser.parse_args()
    chance, interrupted, faults, failed_cuts = random.Random(options.seed), Counter(), Counter(), 0
    with tempfile.TemporaryDirectory(prefix="engram-bench-") as scratch:
        (folder := (options.recording or Path(scratch)).absolute()).mkdir(parents=True, exist_ok=True)
        if not (folder / "writers.pickle").exists():
            power_cuts_guest.record(folder, options.kernel, options.writes, options.seed, synced=not options.no_sync)
        copy_image(folder / "empty.img", disk := Path(scratch, "flushed.img"))
        log, writers = list(read_log(folder / "writes.log")), pickle.loads((folder / "writers.pickle").read_bytes())
        report("acknowledged writes", dict(Counter(writer.in_flight.kind for writer in writers[:-1])))
        report("in the log", dict(Counter(kind for kind, _ in log)))
        if options.ignore_flushes:
            log = [entry for entry in log if entry[0] != "flush" or chance.random() < 1 / 50]
        cuts = choose_cuts(log, options.cuts, chance)
        for number, (image, acknowledged) in enumerate(disks_after(log, cuts, disk, chance), 1):
            found = list(faults_of(image, copy.deepcopy(writers[acknowledged]), interrupted))
            faults.update({fault.partition(":")[0] for fault in found})
            failed_cuts += bool(found)
            if found or number % 20 == 0:
                report(f"cut {number}, after {acknowledged} writes", f"{len(found)} faults {found[:1]}"[:200])
    report("cuts", len(cuts))
    report("writes that a cut interrupted", dict(interrupted))
    report("cuts with a fault", f"{failed_cuts} {dict(faults)}")
    sys.exit(bool(failed_cuts))


if __name__ == "__main__":
    main()
