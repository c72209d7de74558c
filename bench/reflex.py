"""From a touch to the first movement, at rest and during an import; and what the daemon costs when idle.

    python -m bench.reflex [FOLDER]

With FOLDER, which keeps a year's memory as for `bench.soak`, the daemon has that memory and watches a still room.
The touch is posted and the movement polled over HTTP, so each figure includes two round trips.
"""

import sys
import threading
import time

from bench import large
from bench.common import cpu_seconds, data_folder, fresh_daemon, processes, pss_megabytes, report, spread
from tests.support.waiting import until

TOUCHES = 20
IDLE_SECONDS = 180


def pose(daemon):
    """The tail alone, since the ring breathes."""
    return daemon.get("/api/body")["tail_angle"]


def time_touches(daemon):
    rest, waits = pose(daemon), []
    for _ in range(TOUCHES):
        began = time.perf_counter()
        daemon.post("/sim/touch", {"seconds": 0.1})
        while pose(daemon) == rest:
            pass
        waits.append(time.perf_counter() - began)
        time.sleep(2.5)
        until(lambda: pose(daemon) == rest)
    return spread(waits)


def keep_importing(daemon, pictures, done):
    for number, path in enumerate(pictures):
        if done.wait(0.2):
            return
        daemon.http.post("/api/files", params={"filename": path.name}, content=path.read_bytes())
        if number % 10 == 0:
            daemon.post("/api/memories", [{"description": f"Imported note {number}.{n}"} for n in range(500)])


def written(daemon):
    return sum(process.io_counters().write_bytes for process in processes(daemon))


def main(kept=None):
    pictures = sorted((data_folder("photos") / "images").iterdir())
    with large.year_daemon(kept) if kept else fresh_daemon("--body", "sim") as daemon:
        report("from start to the first answered call", daemon.start_up)
        report("touch to first movement, at rest", time_touches(daemon))

        daemon.post("/api/look")
        daemon.search("a mug")
        time.sleep(20)
        cpu, bytes_written = cpu_seconds(daemon), written(daemon)
        time.sleep(IDLE_SECONDS)
        share = (cpu_seconds(daemon) - cpu) / IDLE_SECONDS
        daily = (written(daemon) - bytes_written) / IDLE_SECONDS * 86_400 / 1e6
        report("idle, sensors on", f"{share:.2%} of a core, {daily:.0f} MB written a day")
        report("all processes, both models loaded (PSS)", f"{pss_megabytes(daemon):.0f} MB")

        done = threading.Event()
        importer = threading.Thread(target=keep_importing, args=(daemon, pictures, done))
        importer.start()
        try:
            report("touch to first movement, during an import", time_touches(daemon))
        finally:
            done.set()
            importer.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
