"""Works on groups, as their clients do."""

from __future__ import annotations

import contextlib
import http.client
import json
from collections.abc import Sequence
from typing import Any, Literal

from harness import Stream, Weir, eventually

Delivery = dict[str, Any]

G = "/groups/g"
AT_ONCE, NEVER = {"delay": "1ms", "factor": 1}, {"delay": "1h"}


class Group:
    """The routes of one group on one server."""

    def __init__(self, weir: Weir, name: str = "g") -> None:
        self.weir, self.path = weir, f"/groups/{name}"

    def define(self, **settings: Any) -> Group:
        """Defines it, over the subject `s` unless the settings name another source."""
        source = {} if "pipeline" in settings else {"subject": "s"}
        self.weir.put(self.path, {"ackWithin": "1h", **source, **settings})
        return self

    def poll(self, limit: int = 1, wait: str = "10s") -> list[Delivery]:
        path = f"{self.path}/take?limit={limit}&wait={wait}"
        return self.weir.request("POST", path).ok().json["items"]

    def take(self, count: int = 1) -> list[Delivery]:
        """That many deliveries, however many requests it takes."""
        found: list[Delivery] = []
        while len(found) < count:
            more = self.poll(min(1000, count - len(found)))
            assert more, f"expected {count} deliveries, got {found}"
            found += more
        assert len(found) == count, found
        return found

    def expect_nothing(self, wait: str = "300ms") -> None:
        assert self.poll(wait=wait) == []

    def post(self, route: str, deliveries: Sequence[Delivery] | Literal["all"]) -> int:
        """Sends the ids of these deliveries, and returns the reply's count."""
        body = deliveries if deliveries == "all" else ids(deliveries)
        return self.weir.send("POST", f"{self.path}/{route}", body).ok().json["count"]

    def join(self, query: str = "") -> Stream:
        return self.weir.subscribe(f"{self.path}/events?{query}")

    def dead(self, count: int) -> list[Delivery]:
        """The dead list, once it is that long."""
        eventually(lambda: len(self.weir.get(f"{self.path}/dead")["items"]) == count)
        return self.weir.get(f"{self.path}/dead")["items"]

    def expect_counts(self, **counts: int) -> None:
        eventually(lambda: counts.items() <= self.weir.get(self.path).items())


def ids(deliveries: Sequence[Delivery]) -> list[Any]:
    return [each["id"] for each in deliveries]


def values(deliveries: Sequence[Delivery]) -> list[Any]:
    return [each["value"] for each in deliveries]


def tries(deliveries: Sequence[Delivery]) -> list[Any]:
    return [(each["value"], each["attempt"]) for each in deliveries]


class Worker:
    """Works on a group of `[writer, n]` that is keyed by writer, and checks each delivery."""

    def __init__(self) -> None:
        self.ids: dict[tuple[int, int], str] = {}
        self._acknowledged: set[str] = set()
        self._latest: dict[int, int] = {}
        self._in_doubt: list[Delivery] = []

    @staticmethod
    def define(weir: Weir) -> None:
        Group(weir).define(key=".[0]", ackWithin="1s", attempts="unlimited")

    def turn(self, weir: Weir) -> bool:
        """Takes and acknowledges some values. Returns whether the server answered."""
        with contextlib.suppress(OSError, http.client.HTTPException):
            if self._in_doubt:
                if not self._post(weir, "ack", json.dumps(ids(self._in_doubt)).encode()):
                    return False
                self._acknowledged.update(ids(self._in_doubt))
                self._in_doubt = []
            reply = self._post(weir, "take?limit=100&wait=100ms", b"")
            self._in_doubt = reply["items"] if reply else []
            for delivery in self._in_doubt:
                self._check(delivery)
            return bool(reply)
        return False

    def finish(self, weir: Weir, log: list[Any], seconds: float = 60) -> None:
        """Works off the rest. Each value must then have been acknowledged once."""
        eventually(
            lambda: all(self.turn(weir) for _ in range(50)) and len(self._acknowledged) >= len(log),
            seconds,
        )
        assert sorted(self.ids) == sorted(map(tuple, log))
        assert len(set(self.ids.values())) == len(log)
        Group(weir).expect_counts(waiting=0, pending=0, dead=0, acked=len(log))

    def _check(self, delivery: Delivery) -> None:
        writer, n = delivery["value"]
        assert delivery["id"] not in self._acknowledged, f"{delivery} came after its ack"
        assert self.ids.setdefault((writer, n), delivery["id"]) == delivery["id"]
        assert n == self._latest.get(writer, -1) + 1, f"{delivery} is out of order"
        self._latest[writer] = n

    @staticmethod
    def _post(weir: Weir, route: str, body: bytes) -> Any:
        reply = weir.request("POST", f"{G}/{route}", body, {}, 2)
        return None if reply.status == 503 or not reply.ok().body else reply.json
