"""An honest "never seen": strong hits for things that are in the pictures, and for things whose pictures are not.

A class's pictures are taken out by a filter: every picture is tagged with the classes that it lacks.
"""

from bench.common import data_folder, fresh_daemon, json_lines, report, wait_for_the_queue

PLAIN_TO_SEE = 0.05


def main():
    folder = data_folder("objects")
    pictures = sorted(json_lines(folder / "objects.jsonl"), key=lambda picture: picture["file"])
    classes = sorted({name for picture in pictures for name in picture["objects"]})
    with fresh_daemon("--body", "sim", "--camera-source", folder / "images") as daemon:
        for picture in pictures:
            lacking = [f"k{number}" for number, name in enumerate(classes) if name not in picture["objects"]]
            daemon.post("/api/look", {"tags": lacking})
        wait_for_the_queue(daemon)

        def is_strong(name, **filters):
            return any(hit["match"] == "strong" for hit in daemon.search(name, **filters))

        plain = [name for name in classes if any(p["area"].get(name, 0) >= PLAIN_TO_SEE for p in pictures)]
        seen = {name: is_strong(name) for name in plain}
        imagined = {name: is_strong(name, tags=f"k{number}") for number, name in enumerate(classes)}

    for label, part in (("all", classes), ("first half", classes[:40]), ("second half", classes[40:])):
        shares = [[found[name] for name in part if name in found] for found in (seen, imagined)]
        report(
            f"strong hit when there / when removed, {label}",
            " / ".join(f"{sum(s) / len(s):.1%} of {len(s)}" for s in shares),
        )


if __name__ == "__main__":
    main()
