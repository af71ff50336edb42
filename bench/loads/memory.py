"""A few clients must not take the server far past `--max-memory`, which is 512 MiB."""

from __future__ import annotations

import json
import socket
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from harness import Reply, Stream, Weir
from rigs import KIB, MIB

from .lab import REFUSALS, Lab, as_answered, create, peak_mib, reply, request, rest, status
from .runner import Figure, at_most

PEAK_MIB = 700


def peak(weir: Weir) -> Figure:
    return at_most("peak resident memory", peak_mib(weir), PEAK_MIB, "MiB")


def served(right: int, accepted: int, sent: int) -> Figure:
    value = f"{right} of {accepted} ({sent - accepted} refused)"
    return Figure("accepted requests served right", value, "all, and some", 0 < right == accepted)


def unread_replies(
    lab: Lab, weir: Weir, asking: bytes, is_right: Callable[[Reply], bool]
) -> Iterator[Figure]:
    """100 clients send a request, and read the reply only when the server has come to rest."""
    clients = [lab.send(weir, asking, receive_buffer=64 * KIB) for _ in range(100)]
    rest(weir, quiet_s=1.5)
    answers = map(reply, as_answered(clients))
    verdicts = [a.status == 200 and is_right(a) for a in answers if a.status not in REFUSALS]
    yield peak(weir)
    yield served(sum(verdicts), len(verdicts), len(clients))


def upload(sock: socket.socket, *parts: bytes) -> int:
    """Sends the parts, unless the server cuts that short by refusing. Returns the status."""
    with suppress(ConnectionError):
        for part in parts:
            sock.sendall(part)
    return status(sock)


def uploads_served(weir: Weir, subject: str, statuses: Sequence[int], each: int) -> Figure:
    """The subject has `each` values for every upload that was acknowledged, and no others."""
    accepted = [code for code in statuses if code not in REFUSALS]
    published = weir.get(f"/subjects/{subject}")["published"]
    right = accepted.count(200) if published == accepted.count(200) * each else 0
    return served(right, len(accepted), len(statuses))


def values_unread(lab: Lab) -> Iterator[Figure]:
    """100 clients ask for a 16 MB page of `/values`, and are slow to read it."""
    weir = lab.start()
    values = [f"{n:04}" * 4000 for n in range(1000)]
    for first in range(0, len(values), 100):
        weir.publish("big", *values[first : first + 100])

    def is_right(answer: Reply) -> bool:
        page = answer.json  # which may be cut short, if it says where to go on
        found = [item["value"] for item in page["items"]]
        whole = len(found) == len(values) or page["next"] is not None
        return bool(found) and whole and found == values[: len(found)]

    yield from unread_replies(
        lab, weir, request("GET", "/subjects/big/values?limit=1000"), is_right
    )


def stateless_paused(lab: Lab) -> Iterator[Figure]:
    """100 subscribers of a stateless pipeline pause within the 5,000 results of one value."""
    weir = lab.start()
    split = {"map": ".items[] as $item | {item: $item, user: $user, head}"}
    weir.put(
        "/pipelines/p", {"params": {"user": 0}, "source": {"subject": "in"}, "operators": [split]}
    )
    streams = [weir.subscribe(f"/pipelines/p/events?param.user={n}&demand=1") for n in range(100)]
    head, results = "h" * 2000, 5000
    weir.publish("in", {"head": head, "items": list(range(results))})
    firsts = [stream.values(1) for stream in streams]
    rest(weir)

    def goes_on(user: int, stream: Stream) -> bool:
        count = results if user % 25 == 0 else 20  # all of them would be a gigabyte
        weir.demand(stream, count - 1)
        expected = [{"item": item, "user": user, "head": head} for item in range(count)]
        return firsts[user] + stream.values(count - 1) == expected

    right = sum(goes_on(user, stream) for user, stream in enumerate(streams))
    yield peak(weir)
    yield served(right, len(streams), len(streams))


def bodies_memory(lab: Lab) -> Iterator[Figure]:
    """60 clients each publish a batch of 15 MiB at the same time."""
    weir = lab.start()
    value = {"sensor": "abcdefgh", "value": 12345.678, "ok": True, "note": "x" * 40}
    line = json.dumps(value).encode() + b"\n"
    lines = 15 * MIB // len(line)
    batch = request("POST", "/subjects/bulk", line * lines)
    with ThreadPoolExecutor(60) as pool:
        statuses = list(pool.map(lambda _: upload(lab.connect(weir), batch), range(60)))
    yield peak(weir)
    yield uploads_served(weir, "bulk", statuses, lines)


def pattern_memory(lab: Lab) -> Iterator[Figure]:
    """200 idle clients subscribe to a pattern that matches 20,000 subjects."""
    weir = lab.start()
    create(weir, "device.{}", range(20_000))
    rest(weir)
    before = weir.memory()
    streams = [weir.subscribe("/events?subject=device.*") for _ in range(200)]
    rest(weir)
    yield at_most("memory that the subscribers add", (weir.memory() - before) / MIB, 50, "MiB")

    news = [{"subject": f"device.{n}", "value": n} for n in (19_999, 0, 20_000, 7)]
    for item in news:
        weir.publish(str(item["subject"]), item["value"])
    right = sum(stream.values(len(news)) == news for stream in streams)
    yield peak(weir)
    yield served(right, len(streams), len(streams))


def pattern_backlog(lab: Lab) -> Iterator[Figure]:
    """200 paused clients of a pattern fall behind in each of 20,000 subjects."""
    weir = lab.start()
    create(weir, "device.{}", range(20_000))
    streams = [weir.subscribe("/events?subject=device.*&demand=0") for _ in range(200)]
    weir.publish("device.7", "first")
    create(weir, "device.{}", range(20_000))
    rest(weir)
    for stream in streams:
        weir.demand(stream, 1)
    right = sum(s.values(1) == [{"subject": "device.7", "value": "first"}] for s in streams)
    yield peak(weir)
    yield served(right, len(streams), len(streams))
