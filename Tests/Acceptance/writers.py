"""Publishers that retry across faults, and what a pipeline should make of their values."""

from __future__ import annotations

import http.client
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from harness import Stream, Weir, eventually
from rigs import items, rest, stored


def rest_of_values(stream: Stream) -> list[Any]:
    events = rest(stream)
    assert all(e.name == "message" for e in events), [e for e in events if e.name != "message"]
    return [event.json for event in events]


class Writers:
    """Concurrent publishers of `[writer, 0]`, `[writer, 1]`, … each under an `Idempotency-Key`.

    A writer stops at a 503 or no reply, and in the next round retries that value first.
    """

    def __init__(self, subject: str, count: int = 4) -> None:
        self.path = f"/subjects/{subject}"
        self.acknowledged = [0] * count
        self._stopping = False

    def round(self, nodes: Sequence[Weir], count: int, then: Callable[[], Any] = bool) -> None:
        """Publishes until `count` more are acknowledged, and calls `then` while still at it."""
        target = sum(self.acknowledged) + count
        self._stopping = False
        writers = range(len(self.acknowledged))
        with ThreadPoolExecutor(len(writers)) as pool:
            jobs = [pool.submit(self._write, nodes[k % len(nodes)], k) for k in writers]
            try:
                eventually(
                    lambda: sum(self.acknowledged) >= target or any(j.done() for j in jobs), 30
                )
                early = [job.result() for job in jobs if job.done()]
                assert not early, f"a publish failed before any fault: {early}"
                then()
            finally:
                self._stopping = True
        for job in jobs:
            job.result()

    def check(self, log: list[Any]) -> None:
        """The log has each acknowledged value once, in order, and at most the retried one more."""
        for writer, count in enumerate(self.acknowledged):
            numbers = [n for k, n in log if k == writer]
            assert numbers == list(range(len(numbers))), f"writer {writer}: lost or repeated"
            assert count <= len(numbers) <= count + 1, f"writer {writer}: {count} acknowledged"

    def _write(self, weir: Weir, writer: int) -> object:
        while not self._stopping:
            n = self.acknowledged[writer]
            key = {"Idempotency-Key": f"{writer}-{n}"}
            try:
                reply = weir.send("POST", self.path, [writer, n], key)
            except (OSError, http.client.HTTPException) as error:
                return error
            if reply.status == 503:
                return reply
            if not reply.ok().body:  # cut off within the headers
                return reply
            self.acknowledged[writer] += 1
        return None


def numbering(subject: str, *before: Any) -> dict[str, Any]:
    """An `always` pipeline whose nth value is `[n, the subject's nth value]`."""
    scan = {"scan": {"initial": [0], "next": "[$acc[0] + 1, .]"}}
    return {
        "source": {"subject": subject},
        "operators": [*before, scan],
        "share": {"connect": "always"},
    }


def expect_numbered(weir: Weir, pipeline: str, values: list[Any], seconds: float = 20) -> None:
    path = f"/pipelines/{pipeline}"
    eventually(lambda: len(items(weir, path)) >= len(values), seconds)
    assert stored(weir, path) == [[n, value] for n, value in enumerate(values, 1)]
