import uuid

import psutil
import pytest

from body import Body, BodySettings, machine
from body.parts import PARTS
from tests.support.manual_clock import ManualClock


@pytest.fixture(autouse=True)
def private_device_lock(monkeypatch):
    monkeypatch.setattr(machine, "LOCK_ADDRESS", f"\0engram-test-{uuid.uuid4()}")


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def make_body(clock):
    """Builds a body, simulated unless `real` names the only parts that it has. It is closed after the test."""
    bodies = []

    def make(*, real=(), start=True, clock=clock, **settings):
        if real:
            settings = {part: {"enabled": False} for part in PARTS if part not in real} | {"mode": "pi"} | settings
        bodies.append(body := Body(BodySettings(**{"mode": "sim"} | settings), clock=clock))
        if start:
            body.start()
            if clock:
                clock.settle()
        return body

    yield make
    for body in bodies:
        body.close()


@pytest.fixture
def body(make_body):
    return make_body()


@pytest.fixture
def workers_named():
    """Lists the living workers of one name that were started during the test."""
    before = psutil.Process().children()

    def find(name):
        found = []
        for child in psutil.Process().children():
            try:
                if child not in before and child.cmdline()[-1:] == [name]:
                    found.append(child)
            except psutil.NoSuchProcess:
                continue
        return found

    return find
