"""Every name that the last release made public still exists."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.released import REPOSITORY

# One known name of each kind, so that a listing which finds nothing cannot pass.
EXAMPLES = {
    "exports": "memory.models.Shelf",
    "attributes": "Memory.switches",
    "commands": "engram restore --merge",
    "tools": "search(query)",
    "routes": "POST /api/notes",
    "settings": "server.patience_seconds",
}


def public_names(root, home):
    command = [sys.executable, Path(__file__).with_name("public_names.py"), home]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TZ": "UTC", "PYTHONPATH": str(root)}
    names = json.loads(subprocess.check_output(command, env=environment, cwd=home))
    assert names.pop("root") == str(root)
    return names


def test_no_public_name_is_gone(released, tmp_path_factory):
    then, now = (public_names(root, tmp_path_factory.mktemp("home")) for root in (released.folder, REPOSITORY))
    assert [kind for kind in then if EXAMPLES[kind] not in then[kind]] == []
    assert [name for kind in then for name in then[kind] if name not in now[kind]] == []


def test_the_module_that_installed_units_run_on_stopping_still_runs(tmp_path):
    (tmp_path / "config.toml").write_text('[body]\nmode = "none"\n')
    environment = os.environ | {"ENGRAM_HOME": str(tmp_path)}
    command = [sys.executable, "-X", "importtime", "-m", "engram.rest"]
    done = subprocess.run(command, env=environment, cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "engram.service.park_body" in done.stderr
