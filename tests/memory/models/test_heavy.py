import contextlib
import os

from memory.base.heavy_worker import heavy_worker


def test_a_named_function_runs_in_a_child_with_telemetry_off():
    with contextlib.closing(heavy_worker()) as heavy:
        assert heavy.call("run", "os:getpid", deadline=60) == heavy.pid != os.getpid()
        assert heavy.call("run", "os:getenv", "HF_HUB_DISABLE_TELEMETRY", deadline=60) == "1"
