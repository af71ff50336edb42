"""What the checks of input, limits, access and operations need beyond `harness`."""

from __future__ import annotations

import base64
import contextlib
import itertools
import os
import random
import re
import resource
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from harness import HOST, NOT_INHERITED, PATIENCE_S, Event, Stream, Weir, binary

KIB, MIB = 1 << 10, 1 << 20
CHUNKED = {"Transfer-Encoding": "chunked"}
ADMIN = "admin-token-5b1c9e7a40d2f863"


def cases(names: str | Sequence[str], table: Mapping[str, Any]) -> pytest.MarkDecorator:
    """Parametrizes a test with rows that have names."""
    return pytest.mark.parametrize(names, list(table.values()), ids=list(table))


def public_data(name: str) -> Path:
    """A file of other people's test data, which is not ours to ship. Skips the test without it."""
    beside = Path(__file__).resolve().parents[3] / "shared"
    path = Path(os.environ.get("WEIR_SHARED", beside), "public", name)
    if not path.is_file():
        pytest.skip(f"needs {path}")
    return path


# The command line


def environment(**variables: str) -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not NOT_INHERITED.fullmatch(k) and k != "PORT"}
    return {**kept, **variables}


def command(*arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    """Runs `weir ARGUMENTS` to its end."""
    with tempfile.TemporaryDirectory(prefix="weir-") as folder:
        return subprocess.run(
            [binary(), *arguments],
            cwd=folder,
            env=environment(**variables),
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
            check=False,
        )


def refusal(*flags: str) -> str:
    """Checks that `weir serve FLAGS` declines to start, without crashing. Returns what it said."""
    result = command("serve", *flags)
    said = result.stdout + result.stderr
    assert 0 < result.returncode < 128, (result.returncode, said[-2000:])
    assert said.strip() and "weir listening" not in said, said
    return said


def own_ports() -> Iterator[int]:
    """Each process of a parallel run has a range to itself, and goes round that from any place.

    The ranges are below the kernel's own, so that no connection can take a port before it is used.
    """
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    size = 1500
    ports = range(20_000, 32_000)[worker % 8 * size :][:size]
    return itertools.islice(itertools.cycle(ports), random.SystemRandom().randrange(size), None)


OWN_PORTS = own_ports()


def free_port() -> int:
    """A port that nothing listens on, and that no other test has been given lately."""
    while True:
        port = next(OWN_PORTS)
        with contextlib.suppress(OSError), socket.create_server((HOST, port)):
            return port


# Reading back


def items(weir: Weir, path: str, listing: str = "values") -> list[dict[str, Any]]:
    """Every page of `PATH/LISTING`."""
    page = weir.get(f"{path}/{listing}?limit=1000")
    found: list[dict[str, Any]] = page["items"]
    while page["next"] is not None and page["items"]:
        page = weir.get(f"{path}/{listing}?limit=1000&after={page['next']}")
        found += page["items"]
    return found


def stored(weir: Weir, path: str) -> list[Any]:
    return [item["value"] for item in items(weir, path)]


def exists(weir: Weir, path: str) -> bool:
    status = weir.request("GET", path).status
    assert status in (200, 404), status
    return status == 200


def rest(stream: Stream) -> list[Event]:
    """The events up to the end of the response."""
    events = list(iter(stream.poll, None))
    assert stream.ended, "the stream stayed open"
    return events


def expect_service(weir: Weir) -> None:
    """Checks that a value still gets from a publisher to a subscriber."""
    stream = weir.subscribe("/subjects/probe/events")
    weir.publish("probe", "alive")
    assert stream.values(1) == ["alive"]
    stream.close()


# Resources


def process_size(weir: Weir, field: str) -> int:
    """A size in bytes from /proc/PID/status: `VmHWM` is the peak, `RssAnon` the heap."""
    status = Path(f"/proc/{weir.process.pid}/status").read_text()
    found = re.search(rf"{field}:\s+(\d+) kB", status)
    assert found, f"no {field} in the status"
    return int(found[1]) * KIB


@contextmanager
def limited(weir: Weir, kind: int, soft: int) -> Iterator[None]:
    """Lowers one of the server's resource limits for a while."""
    before = resource.prlimit(weir.process.pid, kind)
    resource.prlimit(weir.process.pid, kind, (soft, before[1]))
    try:
        yield
    finally:
        if weir.process.returncode is None:
            resource.prlimit(weir.process.pid, kind, before)


@contextmanager
def memory_within(weir: Weir, growth: int) -> Iterator[None]:
    """Checks that peak memory grows by less than that. A cap keeps a failure off the machine."""
    before = process_size(weir, "VmHWM")
    with limited(weir, resource.RLIMIT_DATA, process_size(weir, "VmData") + 2048 * MIB):
        yield
    assert process_size(weir, "VmHWM") - before < growth


def noise(size: int) -> str:
    """Text that does not compress much."""
    return base64.urlsafe_b64encode(os.urandom(size))[:size].decode()


# Tokens


def bearer(text: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {text}"}
