"""Two cores, the load generator, and the servers that are compared on them."""

from __future__ import annotations

import contextlib
import http.client
import os
import resource
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOST = "127.0.0.1"
START_TIMEOUT_S = 10
STOP_TIMEOUT_S = 3
# The rest of nginx's `listen`, and what goes with it.
NGINX_TLS = " ssl http2; ssl_protocols TLSv1.3; ssl_certificate {0}; ssl_certificate_key {0}"


class BenchError(Exception):
    """A measurement could not be made, or failed verification."""


@dataclass(frozen=True)
class Server:
    name: str
    # Given a port and an empty working directory, returns the command to run.
    command: Callable[[int, Path], list[str]]
    piped: bool = False  # subscribers read a pipeline's output rather than the subject
    uses_disk: bool = False
    uses_tls: bool = False


@dataclass(frozen=True)
class Rig:
    """What every run shares."""

    sseload: Path
    barehub: Path
    server_core: int
    client_core: int


def weir(binary: Path, durable: bool, certificate: Path | None = None) -> Server:
    """`certificate` is a file that also holds its key."""
    path = str(binary.resolve())
    tls = [f"--tls-cert={certificate}", f"--tls-key={certificate}"] if certificate else []

    def command(port: int, directory: Path) -> list[str]:
        storage = ["--memory"]
        if durable:
            data = directory / "data"
            data.mkdir()
            storage = ["--data", str(data)]
        return [path, "serve", "--port", str(port), "--threads", "1", *storage, *tls]

    return Server("weir", command, uses_disk=durable, uses_tls=bool(certificate))


def nchan(certificate: Path | None = None) -> Server:
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    module = os.environ.get("NCHAN_MODULE", "/usr/lib/nginx/modules/ngx_nchan_module.so")
    if not (Path(nginx).exists() and Path(module).exists()):
        raise BenchError("the peer is missing: apt-get install nginx libnginx-mod-nchan")

    def command(port: int, directory: Path) -> list[str]:
        tls = NGINX_TLS.format(certificate) if certificate else ""
        template = (HERE / "nchan.conf").read_text().replace("@TLS@", tls)
        config = directory / "nginx.conf"
        config.write_text(template.replace("@MODULE@", module).replace("@PORT@", str(port)))
        return [nginx, "-p", str(directory), "-c", str(config), "-e", "stderr"]

    return Server("nchan", command, uses_tls=bool(certificate))


def bare_hub(rig: Rig) -> Server:
    return Server("bare", lambda port, _: [str(rig.barehub), str(port)])


def build(name: str, directory: Path, *options: str) -> Path:
    program = directory / name
    command = [os.environ.get("CC", "cc"), "-O2", "-o", str(program), str(HERE / f"{name}.c")]
    if subprocess.run([*command, *options], check=False).returncode != 0:
        raise BenchError(f"could not build {name}")
    return program


def make_rig(directory: Path) -> Rig:
    """Builds the C programs in `directory` and picks the two cores."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise BenchError("two cores are needed: one for the server, one for the client")
    # Servers inherit this limit, and the idle scenario holds 10,000 connections.
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    return Rig(build("sseload", directory), build("barehub", directory), *cores[:2])


def pinned(core: int, command: list[str]) -> list[str]:
    return ["taskset", "--cpu-list", str(core), *command]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def is_healthy(port: int, uses_tls: bool = False) -> bool:
    connection = http.client.HTTPConnection(HOST, port, timeout=1)
    if uses_tls:
        unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection(HOST, port, timeout=1, context=unchecked)
    with contextlib.closing(connection):
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False


def other_cpu_seconds(rig: Rig) -> float:
    """A clock of the time the two cores give to anything but this program and its children.

    A child counts only once it has ended, so read this while no server runs.
    """
    names = {f"cpu{rig.server_core}", f"cpu{rig.client_core}"}
    rows = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
    idle_ticks = sum(int(row[4]) + int(row[5]) for row in rows if row[0] in names)
    ours = sum(os.times()[:4])
    return 2 * time.monotonic() - idle_ticks / os.sysconf("SC_CLK_TCK") - ours


def process_tree(root: int) -> list[int]:
    """Returns `root` and all of its descendants."""
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):  # the process may just have ended
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
            children.setdefault(parent, []).append(int(stat.parent.name))
    tree = [root]
    for pid in tree:
        tree.extend(children.get(pid, []))
    return tree


def stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(STOP_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        for pid in process_tree(process.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        process.wait()


@contextlib.contextmanager
def running(server: Server, core: int) -> Iterator[tuple[int, list[int]]]:
    """Runs a fresh server on `core` and yields its port and process ids."""
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="bench-") as name:
        directory = Path(name)
        log = directory / "server.log"
        with log.open("wb") as output:
            command = pinned(core, server.command(port, directory))
            process = subprocess.Popen(command, cwd=directory, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + START_TIMEOUT_S
            while not is_healthy(port, server.uses_tls):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise BenchError("did not become ready")
                time.sleep(0.02)
            yield port, process_tree(process.pid)
        except BenchError as error:
            tail = log.read_text(errors="replace")[-2000:]
            raise BenchError(f"{server.name}: {error}\n{tail}".rstrip()) from None
        finally:
            stop(process)
