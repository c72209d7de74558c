"""The main job: look at each photograph, be killed, restart, and find each by a caption that was never stored."""

import base64
import re
import time

import anyio

from bench.common import cpu_seconds, data_folder, fresh_daemon, json_lines, pss_megabytes, report, spread
from tests.support.daemon import call

ID = re.compile(r"image_[0-9a-f]{12}")


async def main():
    folder = data_folder("photos")
    photos = sorted(json_lines(folder / "captions.jsonl"), key=lambda photo: photo["file"])
    with fresh_daemon("--body", "sim", "--camera-source", folder / "images") as daemon:
        ids, waits = [], []
        async with daemon.client() as client:
            for _ in photos:
                began = time.perf_counter()
                ids.append(ID.search(await call(client, "look"))[0])
                waits.append(time.perf_counter() - began)
        report(f"look, {len(photos)} times, capture included", spread(waits))

        daemon.kill()
        queued = daemon.start().get("/api/status")["pending"]
        before = cpu_seconds(daemon)
        while daemon.get("/api/status")["pending"]:
            await anyio.sleep(2)
        report(f"indexing {queued} pictures after SIGKILL", f"{(cpu_seconds(daemon) - before) / queued:.2f} CPU s each")

        async with daemon.client() as client:
            await call(client, "remember", text="A note, so that the text model is at work too")
            await call(client, "speak", text="And the voice")
            first = top_five = returned = 0
            for photo, memory_id in zip(photos, ids, strict=True):
                found = re.findall(r"^\w+_\w{12}", await call(client, "search", query=photo["captions"][0]), re.M)
                first += memory_id in found[:1]
                top_five += memory_id in found[:5]
                picture = (await client.call_tool("get", {"ids": [memory_id]})).content[-1]
                returned += base64.b64decode(picture.data) == (folder / photo["file"]).read_bytes()
            report("right picture first / in the top five", f"{first / len(ids):.1%} / {top_five / len(ids):.1%}")
            report("get returns the very bytes", f"{returned} of {len(ids)}")
            await call(client, "speak", text="And the voice")
            report("all processes, both models loaded (PSS)", f"{pss_megabytes(daemon):.0f} MB")


if __name__ == "__main__":
    anyio.run(main)
