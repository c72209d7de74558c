"""An OpenAI-compatible embeddings server on loopback, with real MiniLM behind it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


class EmbeddingsServer(ThreadingHTTPServer):
    """`fault(handler, texts)` may answer in its place, and then returns True. `twist` makes it another model."""

    def __init__(self, encode):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.encode = encode
        self.requests = []
        self.fault = lambda handler, texts: False
        self.twist = lambda vector: vector
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(asked | {"path": self.path, "authorization": self.headers["Authorization"]})
        if not self.server.fault(self, asked["input"]):
            self.answer_vectors([self.server.twist(self.server.encode(text)) * 3 for text in asked["input"]])

    def answer_vectors(self, vectors):
        data = [{"index": index, "embedding": np.asarray(vector).tolist()} for index, vector in enumerate(vectors)]
        return self.answer(200, json.dumps({"data": data[::-1]}))

    def answer(self, status, body="", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body.encode()), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body.encode())
        return True

    def log_message(self, *_):
        pass
