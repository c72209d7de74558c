"""Which checks suit this machine, and in what order. No daemon is ever started."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from urllib.parse import urlsplit

from body import machine
from engram.client import local, locate, paths, service
from engram.client.errors import Failure
from engram.client.http import DaemonClient
from engram.doctor.body_access import BodyAccess, RemoteBody, check_parts, local_body
from engram.doctor.connection import check_connection, check_daemon
from engram.doctor.findings import Finding, count, failure
from engram.settings import Settings
from memory.api import check_memory
from workers.clock import Clock

LOOPBACK = ("127.0.0.1", "localhost", "::1")


class DoctorRun:
    """After `run`, `access` is the body that was examined, if any, and `home` its data folder, if that is here."""

    def __init__(self, resources: ExitStack, *, deep: bool = False) -> None:
        self.access: BodyAccess | None = None
        self.home: Path | None = None
        self.tokens: list[str] = []
        self._resources = resources
        self._deep = deep

    def run(self) -> Iterator[Finding]:
        topic = "address"
        try:
            named, topic = locate.named(), "daemon"
            yield from self._configured_daemon(named) if named else self._this_machine()
        except Failure as error:
            yield failure(topic, error)
        except OSError as error:
            text = f"{error.filename} cannot be read: {error.strerror}."
            yield Finding("files", "fault", text, "Check ENGRAM_HOME, and who owns that folder.")

    def _configured_daemon(self, daemon: DaemonClient) -> Iterator[Finding]:
        yield from self._daemon(daemon)
        if machine.is_raspberry_pi() and urlsplit(daemon.url).hostname in LOOPBACK:
            yield from self._pi(Settings(service.machine_home()))
        elif self.access and (state := self.access.state())["present"] and not state["simulated"]:
            text = "Power, boot lines and groups can be checked only on the Pi."
            yield Finding("board", "note", text, "Run `engram doctor` there too.")

    def _this_machine(self) -> Iterator[Finding]:
        self.home = home = service.machine_home()
        self.tokens.append(paths.read_text(home / paths.TOKEN))
        settings = None
        try:
            settings = Settings(home)
            yield Finding("settings", "ok", "The settings are valid.")
        except Failure as error:
            yield failure("settings", error)
        if settings:
            yield from self._pi(settings)
        if daemon := local.running(home):
            yield from self._daemon(daemon)
        elif service.installed():
            yield Finding("daemon", "fault", "The service is not running, or is still starting.", service.REMEDY)
        else:
            yield Finding("daemon", "note", f"No daemon runs on {home}.", "`engram serve` starts one.")
        if not settings:
            return
        if not daemon:
            checks = check_memory(settings.memory, Clock(), deep=self._deep, ask_chroma=True)
            yield from (Finding(**asdict(each)) for each in checks)
        # A daemon with no body leaves a Pi's devices free.
        if not daemon or (machine.is_raspberry_pi() and self.access and not self.access.state()["present"]):
            yield from self._local_body(settings)

    def _daemon(self, daemon: DaemonClient) -> Iterator[Finding]:
        self.tokens.append(daemon.token)
        yield from (found := check_connection(daemon))
        if not count(found, "fault"):
            self.access = RemoteBody(daemon)
            yield from check_parts(self.access)
            yield from check_daemon(daemon, deep=self._deep)

    def _pi(self, settings: Settings) -> Iterator[Finding]:
        if machine.is_raspberry_pi():
            from engram.doctor.pi import check_pi

            installed = service.installed()
            yield from check_pi(settings.body, installed.user if installed else None)
        elif settings.body.mode == "pi":
            text = 'body.mode is "pi", but this machine is not a Raspberry Pi.'
            yield Finding("board", "fault", text, "Run `engram config set body.mode auto`.")

    def _local_body(self, settings: Settings) -> Iterator[Finding]:
        mode = settings.body.mode
        if mode == "none":
            yield Finding("body", "note", 'body.mode is "none", so no part was checked.')
        elif mode == "sim" or (mode == "auto" and not machine.is_raspberry_pi()):
            why = 'body.mode is "sim"' if mode == "sim" else "This is not a Raspberry Pi"
            yield Finding("body", "note", f"{why}, so the body is simulated and no real part was checked.")
        else:
            if installed := service.installed():
                yield Finding("body", "note", f"The parts are tried with this login's rights, not {installed.user}'s.")
            self.access = self._resources.enter_context(local_body(settings.body))
            yield from check_parts(self.access)
