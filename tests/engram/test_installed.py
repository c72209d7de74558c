"""The package as pip installs it, run from outside the checkout. Its dependencies are borrowed, to save minutes."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from engram import __version__
from tests.support.daemon import call

CLONE = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def away_from_the_checkout(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, CLONE)
    return next(folder.glob("*.whl"))


def git_url(folder):
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CLONE).splitlines():
        if (CLONE / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CLONE / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-m", "Copy", cwd=folder)
    return f"git+{folder.as_uri()}"


def install(venv, *arguments):
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(sys.executable, "-m", "pip", "--python", venv / "bin" / "python", "install", *arguments)
    return venv


def connect(laptop, venv, daemon):
    told = laptop.output(venv / "bin" / "engram", "connect", daemon.url, "--token", daemon.token)
    assert "A hook was run" in told
    assert files_in(laptop.data / "claude-code/plugin") == files_in(CLONE / "plugin") - {"engram_client.py"}


def test_the_laptops_package_is_the_client_alone(tmp_path, make_daemon, bare_laptop):
    venv = install(tmp_path / "venv", f"{git_url(tmp_path / 'source')}#subdirectory=laptop")
    assert len(list(venv.glob("lib/*/site-packages/*.dist-info"))) == 1
    assert __version__ in run(venv / "bin" / "engram", "--version")
    bare = subprocess.run([venv / "bin" / "engram", "status"], capture_output=True, text=True)
    assert (bare.returncode, "needs the full install" in bare.stderr) == (1, True)
    connect(bare_laptop, venv, make_daemon("--body", "none").start())


@pytest.mark.anyio
@pytest.mark.parametrize("source", [wheel, git_url])
async def test_an_installed_engram_looks_remembers_and_recalls(source, tmp_path, make_daemon, bare_laptop):
    venv = install(tmp_path / "venv", "--no-deps", source(tmp_path / "source"))
    (next(venv.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert str(venv) in run(venv / "bin" / "python", "-c", "import memory; print(memory.__file__)", cwd=tmp_path)
    daemon = make_daemon("--body", "sim", command=[str(venv / "bin" / "engram")]).start()
    connect(bare_laptop, venv, daemon)
    async with daemon.client("stdio") as client:
        look = await call(client, "look")
        await call(client, "remember", text="The boiler was serviced")
        daemon.settle()
        assert daemon.search("a drawing of a desk with a mug")[0]["id"] in look
