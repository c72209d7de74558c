"""What the gazetteer costs the daemon: `python -m bench.gazetteer`."""

import random
import resource
import time

import psutil

from memory.geo import towns


def main() -> None:
    process = psutil.Process()
    before, started = process.memory_info().rss, time.process_time()
    towns.nearest_town(0, 0)
    print(f"first use: {time.process_time() - started:.2f} s of CPU")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(
        f"memory: {(process.memory_info().rss - before) / 1e6:.1f} MB more, {(peak - before) / 1e6:.1f} MB at the peak"
    )
    before = process.memory_info().rss
    towns.nearest_town(48.58, 7.78)
    print(f"the first position near a border: {(process.memory_info().rss - before) / 1e6:.1f} MB more")
    chance, started = random.Random(0), time.process_time()
    for _ in range(1000):
        towns.nearest_town(chance.uniform(40, 52), chance.uniform(0, 20))
    print(f"1,000 positions in Europe: {(time.process_time() - started) * 1000:.0f} ms of CPU")


if __name__ == "__main__":
    main()
