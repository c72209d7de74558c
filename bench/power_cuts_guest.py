"""The recorded run of `bench.power_cuts`: `record` boots a QEMU guest, in which `write` drives the real daemon.

The guest is Debian's kernel and BusyBox. It borrows this machine's Python and the repository, read-only, over 9p.
"""

import copy
import mmap
import os
import pickle
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from bench.writers import Writer
from tests.support.daemon import Daemon

BLOCK, FILE_SYSTEM_BYTES = 4096, 128 << 20
SETTINGS = {"ENGRAM_MODELS__FETCH": "false", "ENGRAM_STORAGE__MIN_FREE_MB": "10"}
MODULES = ("virtio_pci", "virtio_blk", "9pnet_virtio", "9p", "crc32c_generic", "ext4")
REPOSITORY = Path(__file__).resolve().parent.parent
EATMYDATA = "/usr/lib/x86_64-linux-gnu/libeatmydata.so"
GUEST_SECONDS = 3600
# On a busy host the kernel would take its timer for broken.
BOOT_OPTIONS = "console=ttyS0 quiet panic=-1 no_timer_check"
INIT = """#!/busybox/sh -e
export PATH=/busybox HOME=/tmp PYTHONDONTWRITEBYTECODE=1
mkdir -p /dev /proc /sys /tmp /disk /out
mount -t devtmpfs none /dev; mount -t proc none /proc; mount -t sysfs none /sys
for module in /modules/*; do insmod $module; done
ip link set lo up
for name in bin lib lib64; do ln -s usr/$name /$name; done
{mounts}
mount -t 9p -o trans=virtio out /out
mount -t ext4 -o noatime /dev/vda /disk
export PYTHONPATH={repository}
{preload} {python} -m bench.power_cuts_guest {writes} {seed}
umount /out
poweroff -nf
"""


def record(folder, kernel, writes, seed, *, synced):
    """Leaves in `folder` the disk before the run (empty.img), the log (writes.log) and the states (writers.pickle)."""
    assert synced or Path(EATMYDATA).exists(), "--no-sync needs Debian's eatmydata"
    with (folder / "empty.img").open("wb") as disk:
        disk.truncate(FILE_SYSTEM_BYTES + BLOCK)
    blocks, eager = str(FILE_SYSTEM_BYTES // BLOCK), "lazy_itable_init=0,lazy_journal_init=0"
    subprocess.run(["mkfs.ext4", "-q", "-b", str(BLOCK), "-E", eager, folder / "empty.img", blocks], check=True)
    shutil.copy(folder / "empty.img", folder / "disk.img")
    (folder / "writes.log").write_bytes(b"")

    shared = sorted({"/usr", sys.base_prefix, sys.prefix, str(REPOSITORY)})
    mount = "mkdir -p {1}; mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000 share{0} {1}"
    init = INIT.format(
        mounts="\n".join(mount.format(number, shlex.quote(path)) for number, path in enumerate(shared)),
        repository=shlex.quote(str(REPOSITORY)),
        preload="" if synced else f"LD_PRELOAD={EATMYDATA}",
        python=shlex.quote(sys.executable),
        writes=writes,
        seed=seed,
    )
    logged = f"driver=blklogwrites,node-name=disk,file.driver=file,file.filename={folder}/disk.img"
    logged += f",log.driver=file,log.filename={folder}/writes.log"
    # The guest's flushes are logged, but need not wait for this machine's disk.
    logged += ",file.cache.no-flush=on,log.cache.no-flush=on"
    command = ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem", "-m", "1536", "-nodefaults"]
    command += ["-display", "none", "-serial", "stdio", "-no-reboot", "-append", BOOT_OPTIONS]
    command += ["-kernel", next(kernel.glob("boot/vmlinuz-*")), "-initrd", _initramfs(folder, kernel, init)]
    command += ["-blockdev", logged, "-device", "virtio-blk-pci,drive=disk,write-cache=on,discard=off,write-zeroes=off"]
    command += ["-virtfs", f"local,path={folder},mount_tag=out,security_model=none"]
    for number, path in enumerate(shared):
        command += ["-virtfs", f"local,path={path},mount_tag=share{number},security_model=none,readonly=on"]
    subprocess.run(command, stdin=subprocess.DEVNULL, check=True, timeout=GUEST_SECONDS)
    assert (folder / "writers.pickle").exists(), "the guest did not finish; its console is above"


def _initramfs(folder, kernel, init):
    shutil.rmtree(root := folder / "initramfs", ignore_errors=True)
    for name in ("busybox", "modules"):
        (root / name).mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), root / "busybox/busybox")
    for name in ("sh", "mkdir", "mount", "umount", "insmod", "ip", "ln", "poweroff"):
        (root / "busybox" / name).symlink_to("busybox")
    version = next(kernel.glob("lib/modules/*")).name
    subprocess.run(["depmod", "-b", kernel.absolute(), version], check=True)
    listing = ["modprobe", "-d", kernel.absolute(), "-S", version, "--show-depends", "-a", *MODULES]
    lines = subprocess.check_output(listing, text=True).splitlines()
    for number, module in enumerate(dict.fromkeys(line.split()[1] for line in lines if line.startswith("insmod"))):
        shutil.copy(module, root / "modules" / f"{number:02}-{Path(module).name}")
    (root / "init").write_text(init, encoding="utf-8")
    (root / "init").chmod(0o755)
    subprocess.run("find . | cpio --quiet -o -H newc >../initramfs.cpio", shell=True, cwd=root, check=True)
    return folder / "initramfs.cpio"


def write(count, seed):
    """Before each write, keeps the writer's state and puts its number in the log, by a write past the file system."""
    daemon = Daemon(Path("/disk/home"), "none", "--body", "sim", **SETTINGS)
    daemon.log = Path("/out/daemon.log")
    daemon.start(seconds=GUEST_SECONDS)
    # A direct write reaches the log at once, and causes no flush that would hide a missing sync.
    disk, marker = os.open("/dev/vda", os.O_WRONLY | os.O_DIRECT), mmap.mmap(-1, BLOCK)
    writer, states = Writer(seed), []
    for number in range(count + 1):
        chosen = writer.choose() if number < count else None
        state = copy.copy(writer)
        state.in_flight, state.to_repeat = chosen and replace(chosen, send=None), None
        states.append(copy.deepcopy(state))
        marker[:] = number.to_bytes(BLOCK, "little")
        os.pwrite(disk, marker, FILE_SYSTEM_BYTES)
        if chosen:
            writer.write(daemon.http, chosen)
    daemon.stop()
    Path("/out/writers.pickle").write_bytes(pickle.dumps(states))


if __name__ == "__main__":
    write(*map(int, sys.argv[1:]))
