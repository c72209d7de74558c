"""A TCP forwarder on loopback, which is all that a tunnel is to those at its ends."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


@contextmanager
def forwarding(port):
    """Yields the port that leads to `port`, and the bytes that were sent there."""
    sent = bytearray()

    def pump(source, sink, record):
        with suppress(OSError):
            while piece := source.recv(1 << 16):
                record += piece
                sink.sendall(piece)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
                threading.Thread(target=pump, args=(self.request, far, sent), daemon=True).start()
                pump(far, self.request, bytearray())

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1], sent
        finally:
            server.shutdown()
