"""`scripts/setup` on machines for which some library has no build, with a stand-in for Python and its pip."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PYTHON = """#!/bin/sh
case "$1 $2" in
    "-V ") echo "Python 3.{minor}.0" ;;
    -c*) exec {real} -c "import sys; sys.version_info = (3, {minor}, 0); $2" ;;
    "-m venv") mkdir -p "$3/bin" && cp "$0" "$3/bin/python" && cp "$0" "$3/bin/pip" ;;
    *) echo "3.{minor} $*" >> "$LOG"; case "$*" in {refused}) echo "No matching distribution" >&2; exit 1 ;; esac ;;
esac
"""


@pytest.mark.parametrize(
    ("pythons", "refused", "status", "attempts", "said"),
    [
        pytest.param({"python3": 12}, "none", 0, ["3.12 pinned"], "Installing", id="usual"),
        pytest.param({"python3": 12}, "*--constraint*", 0, ["3.12 pinned", "3.12"], "Trying others", id="Intel Mac"),
        pytest.param({"python3": 15, "python3.13": 13}, "none", 0, ["3.13 pinned"], "Installing", id="3.15 and 3.13"),
        pytest.param({"python3": 15}, "*", 1, ["3.15 pinned", "3.15"], "Install Python 3.11 to 3.14", id="3.15 alone"),
        pytest.param({"python3": 9}, "none", 1, [], "needs Python 3.11", id="a Mac's own"),
    ],
)
def test_setup_works_or_says_why(tmp_path, pythons, refused, status, attempts, said):
    for name in ("cat", "cksum", "cp", "cut", "dirname", "mkdir", "touch", "tr"):
        (tmp_path / name).symlink_to(shutil.which(name))
    for name, minor in pythons.items():
        (tmp_path / name).write_text(PYTHON.format(minor=minor, real=sys.executable, refused=refused))
        (tmp_path / name).chmod(0o755)
    (log := tmp_path / "log").touch()
    environment = {"PATH": str(tmp_path), "VENV": str(tmp_path / "venv"), "LOG": str(log)}
    done = subprocess.run([ROOT / "scripts/setup", "media"], env=environment, capture_output=True, text=True)
    assert (done.returncode, said in done.stderr) == (status, True), done.stderr
    assert [line[:4] + " pinned" * ("--constraint" in line) for line in log.read_text().splitlines()] == attempts
    assert bool(list(tmp_path.glob("venv/installed-*"))) == (status == 0)


def test_every_dependency_is_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *(one for extra in project["optional-dependencies"].values() for one in extra)]
    pinned = {line.partition("==")[0] for line in (ROOT / "constraints.txt").read_text().splitlines()}
    assert {re.match(r"[\w-]+", requirement)[0] for requirement in wanted} - pinned == set()
