"""Debian's mosquitto on loopback, and a client that notes all that passes through it."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import threading

from paho.mqtt import client as mqtt

from tests.support.waiting import until

PROGRAM = shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}:/usr/sbin")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Broker:
    """It keeps nothing across a restart."""

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None

    def start(self, *more):
        # As root it would become a user that cannot read the folder.
        lines = ["per_listener_settings true", "user root", f"listener {self.port} 127.0.0.1", "allow_anonymous true"]
        (configuration := self.folder / "mosquitto.conf").write_text("\n".join([*lines, *more, ""]))
        with (self.folder / "mosquitto.log").open("a") as log:
            self.process = subprocess.Popen([PROGRAM, "-c", configuration], stdout=log, stderr=log)
        until(self._answers, what="mosquitto to start")
        return self

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "mosquitto.log").read_text()
        with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Observer:
    def __init__(self, broker):
        self.messages, subscribed = [], threading.Event()
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        self.client.on_message = lambda _, __, message: self.messages.append((message.topic, message.payload))
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.connect("127.0.0.1", broker.port)
        self.client.subscribe("#")
        self.client.loop_start()
        assert subscribed.wait(30)

    def all(self, topic):
        texts = [payload.decode() for name, payload in list(self.messages) if name == topic]
        return [json.loads(text) if text.startswith("{") else text for text in texts]

    def last(self, topic):
        return (self.all(topic) or [None])[-1]

    def expect(self, topic, payload):
        until(lambda: self.last(topic) == payload, 60, what=f"{payload} on {topic}")

    def send(self, topic, payload, retain=False):
        payload = json.dumps(payload) if isinstance(payload, dict) else payload
        self.client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(30)

    def close(self):
        self.client.disconnect()
