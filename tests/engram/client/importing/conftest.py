import json
import zipfile

import pytest

from engram.client.importing import command


@pytest.fixture
def run_import(daemon, tmp_path, monkeypatch, capsys):
    """Runs `engram import --json` in this process, on a laptop of its own, and checks the exit status."""
    for name in ("HOME", "ENGRAM_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "laptop" / name.lower()))
    monkeypatch.setenv("ENGRAM_URL", daemon.url)
    monkeypatch.setenv("ENGRAM_TOKEN", daemon.token)

    def run_import(*arguments, status=0):
        capsys.readouterr()
        ended = command.main([*map(str, arguments), "--json"])
        printed = capsys.readouterr()
        assert ended == status, printed.err
        return json.loads(printed.out)

    return run_import


@pytest.fixture
def make_zip(tmp_path):
    def make_zip(name, files):
        """A value that is neither bytes nor text is written as JSON."""
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for inner, content in files.items():
                archive.writestr(inner, content if isinstance(content, bytes | str) else json.dumps(content))
        return tmp_path / name

    return make_zip
