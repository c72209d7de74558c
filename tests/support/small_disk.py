"""A disk that really fills up: a small tmpfs, in a mount namespace of one child process."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest


def on_a_small_disk(folder, megabytes, program, options=""):
    """Runs the program with a data folder on that disk as its argument, and returns what it printed."""
    mount = f'mount -t tmpfs -o size={megabytes}m{options} none "$0" && exec "$@"'
    mounted = ["unshare", "-rm", "sh", "-c", mount, folder]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a small disk here")
    done = subprocess.run([*mounted, sys.executable, "-c", program, folder / "home"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_on_a_small_disk(folder, function, options=""):
    """Calls a module's function with a data folder on a disk of 32 MB."""
    imports = f"import sys, pathlib; from {function.__module__} import {function.__name__} as function"
    path = f"sys.path.insert(0, {os.path.dirname(function.__code__.co_filename)!r})"  # noqa: PTH120
    on_a_small_disk(folder, 32, f"import sys; {path}; {imports}; function(pathlib.Path(sys.argv[1]))", options)


def fill(home):
    """Takes every free byte, as another program might, and returns the file that holds them."""
    with (ballast := home.with_name("ballast")).open("ab", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(1 << 20))
    return ballast
