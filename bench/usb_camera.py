"""A USB webcam that shows one 640 x 480 JPEG, for QEMU's `usb-redir` device: `usb_camera.py SOCKET PICTURE`.

It is a UVC 1.0 device with a bulk endpoint, so the guest's uvcvideo, libcamera and picamera2 are all the real ones.
"""

import itertools
import socket
import sys
import time
from pathlib import Path
from struct import pack, unpack

# usbredir's packet types, and its status for a request that the device refuses.
HELLO, CONNECT, INTERFACES, ENDPOINTS, CONTROL, BULK, STALL = 0, 1, 4, 5, 100, 101, 4
SET_CONFIGURATION, GET_CONFIGURATION, CONFIGURATION_STATUS = 6, 7, 8
SET_ALTERNATIVE, GET_ALTERNATIVE, ALTERNATIVE_STATUS = 9, 10, 11
VENDOR, PRODUCT = 0x1D6B, 0x0102  # Those of Linux's own webcam gadget.
WIDTH, HEIGHT, FRAME_SECONDS = 640, 480, 0.2
INTERVAL, FRAME_BYTES, PAYLOAD_BYTES, ENDPOINT = round(FRAME_SECONDS * 1e7), WIDTH * HEIGHT * 2, 8192, 0x81
# The one format that it offers, whatever is asked for.
PROBE = pack("<HBBI10xII", 0, 1, 1, INTERVAL, FRAME_BYTES, PAYLOAD_BYTES)


def descriptor(kind, layout, *values):
    content = pack(f"<{layout}", *values)
    return bytes([len(content) + 2, kind]) + content


def configuration():
    terminals = descriptor(0x24, "BBHBB6xB3x", 2, 1, 0x201, 0, 0, 3)  # The sensor,
    terminals += descriptor(0x24, "BBHBBB", 3, 2, 0x101, 0, 1, 0)  # and the stream that it feeds.
    formats = descriptor(0x24, "5B4x", 6, 1, 1, 0, 1)  # Motion JPEG, in one size.
    formats += descriptor(0x24, "3B2H4IBI", 7, 1, 0, WIDTH, HEIGHT, 10**6, 10**7, FRAME_BYTES, INTERVAL, 1, INTERVAL)
    parts = [
        descriptor(11, "6B", 0, 2, 14, 3, 0, 0),  # Two interfaces make one function:
        descriptor(4, "7B", 0, 0, 0, 14, 1, 0, 0),  # control,
        descriptor(0x24, "BHHIBB", 1, 0x100, 13 + len(terminals), 48_000_000, 1, 1) + terminals,
        descriptor(4, "7B", 1, 0, 1, 14, 2, 0, 0),  # and streaming.
        descriptor(0x24, "BBH8B", 1, 1, 14 + len(formats), ENDPOINT, 0, 2, 0, 0, 0, 1, 0) + formats,
        descriptor(5, "BBHB", ENDPOINT, 2, 512, 0),
    ]
    return descriptor(2, "H5B", 9 + sum(map(len, parts)), 2, 1, 0, 0x80, 50) + b"".join(parts)


DESCRIPTORS = {
    0x100: descriptor(1, "H4B3H4B", 0x200, 0xEF, 2, 1, 64, VENDOR, PRODUCT, 0x100, 0, 0, 0, 1),
    0x200: configuration(),
}


def payloads(jpeg):
    """Each begins with a header, whose flags alternate with the frame and mark its end."""
    size = PAYLOAD_BYTES - 2
    for frame in itertools.count():
        time.sleep(FRAME_SECONDS)
        for start in range(0, len(jpeg), size):
            yield bytes([2, 0x80 | frame % 2 | 2 * (start + size >= len(jpeg))]) + jpeg[start : start + size]


def answer_control(request_header):
    endpoint, request, kind, _, value, index, length = unpack("<4B3H", request_header)
    if not kind & 0x80:
        return pack("<4B3H", endpoint, request, kind, 0, value, index, length)
    known = {(0x80, 6): DESCRIPTORS.get(value), (0x80, 0): bytes(2)}.get((kind, request))
    data = (PROBE if (kind, index) == (0xA1, 1) else known or b"")[:length]
    return pack("<4B3H", endpoint, request, kind, 0 if data else STALL, value, index, len(data)) + data


def serve(connection, jpeg):
    def send(kind, content, number=0):
        connection.sendall(pack("<3I", kind, len(content), number) + content)

    incoming, stream = connection.makefile("rb"), payloads(jpeg)
    send(HELLO, pack("<64sI", b"webcam", 0))
    while header := incoming.read(12):
        kind, length, number = unpack("<3I", header)
        content = incoming.read(length)
        if kind == HELLO:
            send(INTERFACES, pack("<I32s32s32s32x", 2, b"\0\1", b"\x0e\x0e", b"\1\2"))
            # Sixteen endpoints out and sixteen in: their types, intervals and interfaces.
            types = b"\0".ljust(16, b"\xff") + b"\0\2".ljust(16, b"\xff")
            send(ENDPOINTS, pack("<32s32x32s", types, bytes(17) + b"\1"))
            send(CONNECT, pack("<4B2H", 2, 0xEF, 2, 1, VENDOR, PRODUCT))
        elif kind in (SET_CONFIGURATION, GET_CONFIGURATION):
            send(CONFIGURATION_STATUS, b"\0\1", number)
        elif kind in (SET_ALTERNATIVE, GET_ALTERNATIVE):
            send(ALTERNATIVE_STATUS, bytes([0, content[0], 0]), number)
        elif kind == CONTROL:
            stream = payloads(jpeg)  # A stream is negotiated before it starts, and then begins with a whole frame.
            send(CONTROL, answer_control(content[:10]), number)
        elif kind == BULK:
            payload = next(stream)
            send(BULK, pack("<BBHI", ENDPOINT, 0, len(payload), 0) + payload, number)


if __name__ == "__main__":
    with socket.create_server(sys.argv[1], family=socket.AF_UNIX) as server:
        serve(server.accept()[0], Path(sys.argv[2]).read_bytes())
