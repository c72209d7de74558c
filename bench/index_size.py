"""How large Chroma grows when 20,000 records are added one at a time and then changed, with five restarts."""

from bench.common import fresh_daemon, report

RECORDS, RESTARTS, RAW_BYTES = 20_000, 5, 384 * 4


def main():
    with fresh_daemon("--body", "none") as daemon:
        ids, largest = [], 0
        for step in range(2 * RECORDS):
            if step < RECORDS:
                ids += daemon.post("/api/memories", {"description": f"Parcel {step} came"})["ids"]
            else:
                changed = {"description": f"Parcel {step} went"}
                daemon.http.patch(f"/api/memories/{ids[step - RECORDS]}", json=changed).raise_for_status()
            if (step + 1) % (2 * RECORDS // RESTARTS) == 0:
                daemon.settle(3600)
                daemon.stop()
                largest = max(largest, sum(path.stat().st_size for path in (daemon.home / "chroma").rglob("*")))
                daemon.start()
        report("chroma/ at its largest, over the raw vectors", f"{largest / (RECORDS * RAW_BYTES):.2f} times")


if __name__ == "__main__":
    main()
