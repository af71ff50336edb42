"""What the tests of the command line and of the Swift client share."""

from __future__ import annotations

import contextlib
import queue
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from harness import PATIENCE_S, Weir
from mocks import Call, Remote
from rigs import environment


class Program:
    """A client that runs beside the test, and whose output is read line by line."""

    def __init__(self, arguments: Sequence[Any], **variables: str) -> None:
        self._errors = tempfile.NamedTemporaryFile("a+")  # noqa: SIM115 (`close` closes it)
        self._lines: queue.Queue[str | None] = queue.Queue()
        self.process = subprocess.Popen(
            [str(argument) for argument in arguments],
            env=environment(**variables),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
        )
        threading.Thread(target=self._read, daemon=True).start()

    def say(self, text: str = "") -> None:
        assert self.process.stdin
        self.process.stdin.write(text + "\n")
        self.process.stdin.flush()

    def line(self) -> str | None:
        """None at the end of the output."""
        return self._lines.get(timeout=2 * PATIENCE_S)

    def lines(self, count: int) -> list[str | None]:
        return [self.line() for _ in range(count)]

    def rest(self, status: int = 0) -> list[str]:
        """The lines up to the end, at which it must exit with that status."""
        lines = list(iter(self.line, None))
        assert self.process.wait(PATIENCE_S) == status, (lines, self.errors())
        return lines

    def errors(self) -> str:
        self._errors.seek(0)
        return self._errors.read()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._errors.close()

    def _read(self) -> None:
        for line in self.process.stdout or ():
            self._lines.put(line.removesuffix("\n"))
        self._lines.put(None)


def texts(numbers: Sequence[int]) -> list[str]:
    return [str(number) for number in numbers]


def finish(weir: Weir, subject: str) -> None:
    weir.request("POST", f"/subjects/{subject}/finish").ok()


def publishes(proxy: Remote) -> list[Call]:
    return [call for call in proxy.calls if call.command == "POST"]


@contextlib.contextmanager
def unreliable(weir: Weir, path: str) -> Iterator[Remote]:
    """A proxy for publishes. It refuses the first for a second, and loses the second's answer."""

    def forward(call: Call) -> None:
        count = len(publishes(proxy))
        if count == 1:
            return call.answer(429, Retry_After="1")
        headers = {name: call.headers[name] for name in ("Content-Type", "Idempotency-Key")}
        reply = weir.request("POST", path, call.body, headers)
        if count > 2:
            call.answer(reply.status, reply.body)

    with Remote() as proxy:
        proxy.routes["/prefix" + path] = forward
        yield proxy
