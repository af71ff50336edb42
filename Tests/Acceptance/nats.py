"""NATS servers on loopback, and just enough of a client to look into them."""

import base64
import contextlib
import functools
import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import HOST, PATIENCE_S, eventually
from rigs import free_port

STREAMS = ("WEIR", "WEIR_SNAPSHOTS", "WEIR_VALUES")


@functools.cache
def recent_program() -> str:
    """The path of a nats-server 2.10 or later."""
    script = Path(__file__).parents[2] / "scripts/find-nats-server"
    return subprocess.check_output([script], text=True).strip()


def program() -> str:
    """The server to test with. `NATS_SERVER` names another, such as Debian 12's own."""
    return os.environ.get("NATS_SERVER") or recent_program()


class Nats:
    """It keeps its port and its store when it is started again."""

    def __init__(self, folder: Path, *flags: str, executable: str | None = None) -> None:
        self._executable = executable or program()
        self.folder, self._flags, self.port = folder, flags, free_port()
        self._monitor = free_port()
        self.url = f"nats://{HOST}:{self.port}"
        self.start()

    def start(self):
        self.folder.mkdir(exist_ok=True)
        log = self.folder / "log"
        flags = ["-js", "-a", HOST, "-p", str(self.port), "-sd", str(self.folder), *self._flags]
        flags += ["-m", str(self._monitor)]
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [self._executable, *flags], stdout=output, stderr=output
            )
        eventually(lambda: "is ready" in log.read_text() or self.process.poll() is not None, 30)
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(PATIENCE_S)

    def close(self):
        self.process.kill()
        self.process.wait()

    def request(self, subject, body=b"", seconds=PATIENCE_S):
        with (
            socket.create_connection((HOST, self.port), seconds) as sock,
            sock.makefile("rb") as lines,
        ):
            sock.sendall(b'CONNECT {"verbose":false}\r\nSUB _INBOX.test 1\r\n')
            sock.sendall(b"PUB %b _INBOX.test %d\r\n%b\r\n" % (subject.encode(), len(body), body))
            head = next(line for line in lines if line.startswith(b"MSG"))
            return json.loads(lines.read(int(head.split()[-1])))

    def call(self, operation, body=None, seconds=PATIENCE_S):
        encoded = json.dumps(body).encode() if body else b""
        return self.request(f"$JS.API.{operation}", encoded, seconds)

    def report(self):
        """What its monitoring port says of JetStream."""
        connection = http.client.HTTPConnection(HOST, self._monitor, PATIENCE_S)
        with contextlib.closing(connection):
            connection.request("GET", "/jsz")
            return json.load(connection.getresponse())

    def state(self, stream="WEIR"):
        return self.call(f"STREAM.INFO.{stream}")["state"]

    def fill(self, subject):
        """Stores messages until JetStream has no room for even a small one."""
        for size in (1 << 19, 1 << 12, 1):
            while "error" not in self.request(subject, bytes(size)):
                pass

    def copies(self):
        """How many copies each stream is set to have."""
        streams = self.call("STREAM.LIST")["streams"]
        return {each["config"]["name"]: each["config"]["num_replicas"] for each in streams}

    def export(self):
        """All that Weir keeps here."""

        def messages(name):
            state = self.state(name)
            numbers = range(max(1, state["first_seq"]), state["last_seq"] + 1)
            found = (
                self.call(f"STREAM.MSG.GET.{name}", {"seq": n}).get("message") for n in numbers
            )
            return [[each["seq"], each["subject"], each.get("data", "")] for each in found if each]

        return [
            {"config": self.call(f"STREAM.INFO.{name}")["config"], "messages": messages(name)}
            for name in STREAMS
        ]

    def restore(self, streams):
        for stream in streams:
            name, last = stream["config"]["name"], 0
            assert "error" not in self.call(f"STREAM.CREATE.{name}", stream["config"])
            for number, subject, data in stream["messages"]:
                for missing in range(last + 1, number):
                    self.request(subject)
                    self.call(f"STREAM.MSG.DELETE.{name}", {"seq": missing})
                assert self.request(subject, base64.b64decode(data))["seq"] == number
                last = number


@contextlib.contextmanager
def three_servers(folder: Path, *flags: str) -> Iterator[list[Nats]]:
    routes = [f"nats://{HOST}:{free_port()}" for _ in range(3)]
    common = ("--cluster_name", "weir", "--routes", ",".join(routes), *flags)
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(
                contextlib.closing(
                    Nats(folder / f"n{n}", "-n", f"n{n}", "--cluster", route, *common)
                )
            )
            for n, route in enumerate(routes)
        ]
        await_cluster(servers)
        yield servers


def await_cluster(servers: list[Nats]) -> None:
    """Waits until one of these new servers leads JetStream, and all the others follow it.

    About one new cluster in fifty leaves a server out. Such a cluster is made again.
    """

    def leads_all(server: Nats) -> bool:
        group = server.report().get("meta_cluster", {})
        followers = [each for each in group.get("replicas", []) if each["current"]]
        return group.get("cluster_size") == len(servers) == len(followers) + 1

    for _ in range(3):
        with contextlib.suppress(AssertionError):
            eventually(lambda: any(map(leads_all, servers)))
            return
        for server in servers:
            server.close()
            shutil.rmtree(server.folder)
        for server in servers:
            server.start()
    raise AssertionError("the NATS servers do not form a cluster")


def is_whole(servers, stream="WEIR"):
    """Whether JetStream could lose another server."""
    with contextlib.suppress(OSError, KeyError, StopIteration):
        copies = servers[0].call(f"STREAM.INFO.{stream}")["cluster"]["replicas"]
        return len(copies) == 2 and all(each["current"] for each in copies)
    return False


def rejoin(server: Nats, servers: list[Nats]) -> None:
    """Starts a server of a cluster that has stopped.

    Now and then JetStream does not take such a server back, so it gets a second start.
    """
    server.start()
    try:
        eventually(lambda: is_whole(servers), 30)
    except AssertionError:
        server.close()
        server.start()


def leader(servers, stream="WEIR"):
    """The one among these that leads it, if any does."""
    with contextlib.suppress(OSError, KeyError, StopIteration):
        name = servers[0].call(f"STREAM.INFO.{stream}", seconds=1)["cluster"]["leader"]
        return next(each for each in servers if each.folder.name == name)
    return None


def ready(weir, seconds=30):
    eventually(lambda: weir.request("GET", "/readyz").status == 200, seconds)
    return weir


def signed_in(nats: Nats, secrets: str) -> str:
    return nats.url.replace("//", f"//{secrets}@")
